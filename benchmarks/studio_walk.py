"""A seeded random walk over three songs in two browser tabs, with reloads and server kills. It fails on any loss.

python -m benchmarks.studio_walk [--seed 0] [--actions 500]
"""

import argparse

from tests.support.studio_page import LAPTOP, RestartableStudio, StudioPage, launch_browser
from tests.support.studio_walk import StudioWalk


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--actions", type=int, default=500)
    arguments = parser.parse_args()
    with launch_browser() as browser, RestartableStudio() as server:
        walk = StudioWalk(StudioPage(browser.new_context(**LAPTOP), server, []), arguments.seed)
        try:
            walk.run_actions(arguments.actions)
        finally:
            print(", ".join(f"{name} {count}" for name, count in walk.action_counts.most_common()))
    song_count = len({song_id for song_id, _ in walk.kept_scores})
    print(
        f"none lost of {len(walk.kept_scores)} kept versions and {len(walk.batches)} batches, in {song_count} songs and conflicted copies"
    )


if __name__ == "__main__":
    main()
