"""The schedules, which need neither a model nor torch."""

import math

import pytest

from gtr_ctrl.training.schedule import Budget, CheckpointSchedule, EarlyStopping, get_lr_multiplier


@pytest.mark.parametrize(
    ("step_index", "progress", "expected"),
    [
        (0, 0.0, 0.025),
        (19, 0.1, 0.5),
        (39, 0.1, 1.0),
        (500, 0.4, 1.0),
        (500, 0.7, 0.5),
        (500, 1.0, 0.0),
        (19, 0.7, 0.25),
    ],
)
def test_lr_multiplier_warms_up_holds_and_decays(step_index, progress, expected):
    assert get_lr_multiplier(step_index, 40, progress) == pytest.approx(expected)


def test_budget_progress_follows_the_nearer_limit():
    budget = Budget(minutes=10, steps=100)
    assert budget.get_progress(step=50, elapsed_seconds=60) == 0.5
    assert budget.get_progress(step=5, elapsed_seconds=450) == 0.75


@pytest.mark.parametrize(("minutes", "expected_interval"), [(1, 60), (30, 180), (1000, 600), (math.inf, 600)])
def test_checkpoint_interval_is_a_tenth_of_the_budget_within_bounds(minutes, expected_interval):
    schedule = CheckpointSchedule(Budget(minutes), elapsed_seconds=100)
    assert not schedule.is_checkpoint_due(99 + expected_interval)
    assert schedule.is_checkpoint_due(100 + expected_interval)


def test_checkpoint_interval_excludes_validation_time():
    schedule = CheckpointSchedule(Budget(10), elapsed_seconds=0)
    schedule.record_checkpoint(60, validation_seconds=30)
    assert not schedule.is_checkpoint_due(149)
    assert schedule.is_checkpoint_due(150)


def test_slow_validation_postpones_the_next_one_across_checkpoints():
    schedule = CheckpointSchedule(Budget(10), elapsed_seconds=0)
    schedule.record_checkpoint(60, validation_seconds=30)
    schedule.record_checkpoint(150)
    assert not schedule.can_validate(359)
    assert schedule.can_validate(360)


def test_early_stopping_counts_patience_from_the_best_step():
    early_stopping = EarlyStopping(patience_steps=20)
    assert early_stopping.record_loss(0, 2.0)
    assert early_stopping.record_loss(10, 1.0)
    assert not early_stopping.should_stop(29)
    assert early_stopping.should_stop(30)


@pytest.mark.parametrize("loss", [1.0, 1.5, None, math.nan])
def test_early_stopping_ignores_a_loss_that_is_not_lower(loss):
    early_stopping = EarlyStopping(patience_steps=20, best_step=10, best_loss=1.0)
    assert not early_stopping.record_loss(20, loss)
    assert (early_stopping.best_step, early_stopping.best_loss) == (10, 1.0)
