"""A short run of the walk that benchmarks/studio_walk.py takes for 500 actions."""

from tests.support.studio_walk import StudioWalk


def test_a_random_walk_loses_nothing(laptop):
    walk = StudioWalk(laptop, seed=51)
    walk.run_actions(12)
    assert walk.action_counts.keys() >= {"type_fret", "review_takes", "reload_tab", "kill_while_typing"}
