"""The choice between single-threaded and multithreaded steps, on simulated durations."""

import pytest

from gtr_ctrl.inference.contention import ContentionMonitor


def run_steps(monitor, multithreaded_seconds, step_count=1000):
    """Return the mode of each step. A single-threaded step takes 1 s."""
    modes = []
    for _ in range(step_count):
        modes.append(monitor.should_multithread_step())
        monitor.record_step(modes[-1], multithreaded_seconds if modes[-1] else 1.0)
    return modes


@pytest.mark.parametrize(("multithreaded_seconds", "expected_mode"), [(0.7, True), (1.05, True), (2.0, False)])
def test_nearly_all_steps_use_threads_unless_they_stall(multithreaded_seconds, expected_mode):
    assert run_steps(ContentionMonitor(), multithreaded_seconds).count(expected_mode) > 950


def test_the_mode_follows_a_change_in_load():
    monitor = ContentionMonitor()
    run_steps(monitor, 0.7)
    run_steps(monitor, 2.0, step_count=10)
    assert monitor.is_contended
    run_steps(monitor, 0.7, step_count=200)
    assert not monitor.is_contended
