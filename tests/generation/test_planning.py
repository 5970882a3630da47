"""Bar plans and phrase resampling, without a model."""

from types import SimpleNamespace

import pytest

from gtr_ctrl.generation.planning import Tonality, expand_form, plan_bars
from gtr_ctrl.generation.request import HIGH, BarPlan, GenerationRequest, MusicalControls, Section
from gtr_ctrl.generation.resampling import MAX_ATTEMPTS, PhraseResampler
from gtr_ctrl.score.harmony import Chord, Key
from gtr_ctrl.tokenization.compact.conditioning import END, LOOP, SECTION
from tests.support.builders import make_bar, make_beat, make_song, make_track

A_MINOR = Key(9, "minor")
A_MINOR_SONG = make_song(make_track(*[make_bar(make_beat(1, (2, 1), (3, 2), (4, 2), (5, 0)))] * 2))
FORM = (Section("intro", 1), Section("verse", 2), Section("chorus", 2), Section("Verse", 3), Section("outro", 2))


def list_plans(bar_count, *prefix_arguments, **controls):
    return list(plan_bars(MusicalControls(**controls), bar_count, lambda: A_MINOR_SONG, *prefix_arguments))


def test_plans_without_controls_are_empty():
    assert list_plans(3) == [BarPlan()] * 3


def test_chords_repeat_cyclically():
    chords = ((Chord(0),), (Chord(5), Chord(7)))
    assert [plan.conditioning.chords for plan in list_plans(3, chords=chords)] == [*chords, chords[0]]


@pytest.mark.parametrize(("requested_key", "expected_key"), [(None, A_MINOR), (Key(7), Key(7))])
def test_requested_key_overrides_the_prefix_tonality(requested_key, expected_key):
    (plan,) = list_plans(1, Tonality(A_MINOR, A_MINOR.pitch_classes), key=requested_key)
    assert (plan.conditioning.key, plan.scale) == (expected_key, expected_key.pitch_classes)


@pytest.mark.parametrize(("loop_start_root", "expected_root"), [(None, 9), (0, 0)])
def test_loop_counts_down_to_its_first_root(loop_start_root, expected_root):
    conditionings = [plan.conditioning for plan in list_plans(2, None, loop_start_root, loop=True)]
    goals = [(bar.goal, bar.bars_to_goal, bar.next_root) for bar in conditionings]
    assert goals == [(LOOP, 2, None), (LOOP, 1, expected_root)]


def test_repeated_section_cycles_through_its_first_occurrence():
    assert [plan.repeat_of_bar for plan in list_plans(10, form=FORM)] == [*[None] * 5, 1, 2, 1, None, None]


def test_last_bar_is_never_a_repeat():
    assert [position.repeat_of_bar for position in expand_form([Section("verse", 2)] * 2)] == [None, None, 0, None]


def test_form_counts_down_to_each_section_and_to_the_end():
    conditionings = [plan.conditioning for plan in list_plans(10, form=FORM)]
    assert [bar.bars_to_goal for bar in conditionings] == [1, 2, 1, 2, 1, 3, 2, 1, 2, 1]
    assert [bar.goal for bar in conditionings] == [SECTION] * 8 + [END] * 2


def test_only_new_sections_are_limited_to_their_own_bars():
    assert [plan.max_lookback_bars for plan in list_plans(10, form=FORM)] == [0, 0, 1, 0, 1, *[None] * 5]


def test_only_the_intro_requires_no_tracks():
    assert [plan.required_tracks for plan in list_plans(10, form=FORM)] == [frozenset(), *[None] * 9]


def test_form_ends_on_the_tonic_chord_of_the_estimated_key():
    plans = list_plans(10, form=FORM)
    assert [plan.conditioning.key for plan in plans] == [None] * 8 + [A_MINOR] * 2
    assert [plan.is_final for plan in plans] == [False] * 9 + [True]
    assert plans[-1].conditioning.chords == (Chord(9, "m"),)


def test_looped_form_has_no_final_bar():
    last_plan = list_plans(10, form=FORM, loop=True)[-1]
    assert (last_plan.is_final, last_plan.conditioning.goal) == (False, LOOP)


def test_continuation_plans_only_the_last_bars_of_the_form():
    assert list_plans(4, form=FORM) == list_plans(10, form=FORM)[-4:]


class CountingSequence:
    """Each decoded bar records how many bars were decoded before it."""

    def __init__(self, is_forced):
        self.bars = []
        self.decoded_count = 0
        self._is_forced = is_forced

    def decode_bar(self, plan):
        yield
        self.bars.append(SimpleNamespace(index=self.decoded_count, is_forced=self._is_forced))
        self.decoded_count += 1

    def start_phrase(self):
        self._earlier_bars = [*self.bars]

    def replace_phrase(self, bars):
        self.bars = self._earlier_bars + bars


@pytest.mark.parametrize(
    ("errors", "is_forced", "expected_indices", "expected_count"),
    [
        pytest.param([0.5, 0], False, [2, 3], 4, id="stops at error 0"),
        pytest.param([0.5, 0.1, *[0.3] * (MAX_ATTEMPTS - 2)], False, [2, 3], 2 * MAX_ATTEMPTS, id="keeps the best"),
        pytest.param([0.5], True, [0, 1], 2, id="does not resample forced bars"),
    ],
)
def test_resampler_selects_an_attempt(monkeypatch, errors, is_forced, expected_indices, expected_count):
    remaining_errors = iter(errors)
    monkeypatch.setattr(PhraseResampler, "_compute_error", lambda _: next(remaining_errors))
    sequence = CountingSequence(is_forced)
    request = GenerationRequest(None, (), 2, musical_controls=MusicalControls(density=HIGH))
    progress_reports = []
    list(PhraseResampler(sequence, request).decode(iter([BarPlan()] * 2), lambda: progress_reports.append(None)))
    assert [bar.index for bar in sequence.bars] == expected_indices
    assert (sequence.decoded_count, len(progress_reports)) == (expected_count, 2)
