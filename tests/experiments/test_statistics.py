import numpy as np
import pytest

from gtr_ctrl.experiments.config import Condition, Sample, SampleMetrics, SampleStatus
from gtr_ctrl.metrics.intervals import Observation, estimate_balanced_mean, estimate_mean, estimate_median

pytest.importorskip("scipy")

from scipy import stats

from gtr_ctrl.experiments import statistics
from gtr_ctrl.experiments.classifier_comparison import SongPrediction, compare_classifiers
from gtr_ctrl.experiments.queries import compute_control_effect
from gtr_ctrl.experiments.runner import ExperimentConfig, ExperimentResults
from gtr_ctrl.experiments.sections.held_out import build_classifier_section
from gtr_ctrl.experiments.sections.targets import build_target_section


def make_sample(prompt_type, prompt_number=1, system="model", **metrics):
    condition = Condition(system, "b-d", prompt_type)
    return Sample(condition, "", SampleMetrics(SampleStatus.COMPLETE, 34, **metrics), str(prompt_number))


def test_compare_groups_matches_a_worked_example():
    """Ranks 1-3, 4-6 and 7-9: H = 12/90 * (36 + 225 + 576)/3 - 30. Each pair is the most extreme 2 of 20 orders."""
    comparison = statistics.compare_groups({"a": [1, 2, 3], "b": [4, 5, 6], "c": [7, 8, 9]})
    assert (comparison.h_statistic, comparison.degrees_of_freedom) == (pytest.approx(7.2), 2)
    assert list(comparison.pairwise_p_values.values()) == pytest.approx([0.3] * 3)


def test_compare_groups_is_undefined_for_equal_values():
    assert statistics.compare_groups({"a": [0, 0], "b": [0]}).h_statistic is None


@pytest.mark.parametrize(("estimator", "statistic"), [(estimate_mean, np.mean), (estimate_median, np.median)])
def test_interval_matches_scipy(estimator, statistic):
    values = np.random.default_rng(1).normal(size=200)
    estimate = estimator(list(map(Observation, values)))
    assert estimate.value == pytest.approx(statistic(values))
    expected_interval = stats.bootstrap((values,), statistic, method="percentile", n_resamples=2000, rng=2)
    assert estimate.interval == pytest.approx(tuple(expected_interval.confidence_interval), abs=0.03)


def test_more_songs_by_the_same_artists_do_not_narrow_the_interval():
    observations = [Observation(value, f"artist {value}") for value in range(6)]
    assert estimate_mean(observations * 50).interval == pytest.approx(estimate_mean(observations).interval)
    assert estimate_mean(observations[:1] * 50).interval is None


def test_balanced_mean_weights_strata_equally_and_a_ratio_divides_sums():
    assert estimate_balanced_mean([[Observation(1)] * 9, [Observation(0)]]).value == 0.5
    assert estimate_mean([Observation(1, denominator=1), Observation(1, denominator=3)]).value == 0.5


def test_control_effect_pairs_samples_by_prompt():
    """All six pairs differ in one direction, as in 2 of the 64 sign assignments. Prompt 9 has no partner."""
    samples = [make_sample("full", number, uip=number / 10) for number in range(6)]
    samples += [make_sample("unconditional", number, uip=number / 10 + 0.01) for number in (9, 5, 4, 3, 2, 1, 0)]
    effect = compute_control_effect(samples)
    assert (effect.difference.value, effect.p_value) == pytest.approx((-0.01, 2 / 64))


@pytest.mark.parametrize(
    ("artist_count", "is_gpbert_correct", "expected_statement"),
    [(8, True, "GPBERT beats"), (2, True, "not significant"), (8, False, "significantly worse")],
)
def test_classifier_test_counts_artists_not_songs(artist_count, is_gpbert_correct, expected_statement):
    predictions = [
        SongPrediction(f"artist {index % artist_count}", "metal", is_gpbert_correct, not is_gpbert_correct)
        for index in range(40)
    ]
    assert compare_classifiers(predictions).p_value == pytest.approx(2 / 2**artist_count)
    _, paragraph, _ = build_classifier_section(predictions, is_split_by_song=False)
    assert expected_statement in paragraph.text


def test_targets_fail_if_any_prompt_misses_them():
    samples = [
        make_sample("full", pip=0.9, uip=0.05, pce=2.9),
        make_sample("empty", pip=0.6, uip=0.07, pce=3.1),
        make_sample("unconditional", pip=0.1, uip=0.9),
        make_sample("corpus", system="corpus", pce=2.5),
        make_sample("randomised", system="randomised", pce=3.5),
    ]
    config = ExperimentConfig(None, {}, {"model": None}, None, None)
    *_, table = build_target_section(config, ExperimentResults(samples, {}, [], 0, 0))
    assert [verdict for _, verdict in table.rows] == [
        "No: 1",
        "No: 60.0% at worst",
        "Yes: 6.00% (5.00 to 7.00)",
        "No: 5.00% against 90.00%, p = 1.000",
        "No: 1 of 2 prompts",
    ]
