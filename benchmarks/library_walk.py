"""A random walk of two clients over three songs of the studio's library, with SIGKILLs of the server during writes.

python -m benchmarks.library_walk [--actions 500] [--kills 10] [--seed 0]
"""

import argparse

from tests.support.library_walk import LibraryWalk
from tests.support.studio_client import StudioClient


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=500)
    parser.add_argument("--kills", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with StudioClient() as studio:
        counts = LibraryWalk(studio, args.seed).run(args.actions, args.kills)
    print("Nothing was lost:", ", ".join(f"{name} {count}" for name, count in sorted(counts.items())))


if __name__ == "__main__":
    main()
