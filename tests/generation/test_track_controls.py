"""Enforcement of track controls and defaults. The network is a stub with fixed logits that ignores controls."""

import numpy as np
import pytest

import gtr_ctrl
from benchmarks.track_controls import CONTROLS_BY_INSTRUMENT, PROGRESSIONS
from gtr_ctrl.api.track_parsing import parse_track_specs
from gtr_ctrl.arrangement.track_setup import arrange_score
from gtr_ctrl.generation.arpeggios import is_arpeggio
from gtr_ctrl.generation.batch import DecodingBatch
from gtr_ctrl.generation.compact_sequence import CompactSequence
from gtr_ctrl.generation.control_rules import merge_controls
from gtr_ctrl.generation.request import BarPlan, FixedAttributes, GenerationRequest, MusicalControls
from gtr_ctrl.score import WHOLE, Beat, Duration, Metre, Note, TrackBar
from gtr_ctrl.score.parsing import parse_chords
from gtr_ctrl.score.tunings import TUNINGS
from gtr_ctrl.tokenization.compact.track_controls import TrackControls
from gtr_ctrl.tokenization.compact.vocabulary import TOKENS
from tests.oracles import track_controls as oracle
from tests.oracles.rules import find_orphan_ties
from tests.support.builders import make_band_song


def get_stub_logit(token_type, value):
    """Plain notes on low frets, hi-hats, and exact repetitions."""
    if token_type == "duration":
        return 0 if value in (Duration(4), Duration(8)) else -6 if value == Duration(value.value) else -12
    if token_type == "note":
        return -2 if value[1] <= 7 else -9
    if token_type == "drum":
        return 3 if value == 42 else -9
    return 0 if token_type in ("bar", "track", "ago") else -14


STUB_LOGITS = np.array([get_stub_logit(*token) for token in TOKENS], np.float32)


@pytest.fixture(scope="module")
def model():
    return gtr_ctrl.Model()


def make_sequence(model, instruments, bar_count=2, metre=(4, 4), chords=None, **fields):
    request = GenerationRequest(
        genre=None,
        tracks=parse_track_specs(instruments),
        bar_count=bar_count,
        fixed_attributes=FixedAttributes(120, Metre(*metre), TUNINGS["standard"]),
        musical_controls=MusicalControls(chords=parse_chords(chords) if chords else ()),
        **fields,
    )
    return CompactSequence(model.config, request, 0, lambda: None)


def decode_with_stub(*arguments, **keywords):
    sequence = make_sequence(*arguments, **keywords)
    sequence.start()
    while not sequence.is_finished:
        sequence.advance(STUB_LOGITS)
    return arrange_score(sequence.to_score())


@pytest.mark.parametrize(
    ("instrument", "name"),
    [(instrument, name) for instrument, names in CONTROLS_BY_INSTRUMENT.items() for name in names.split()],
)
def test_control_holds_without_conditioning(model, instrument, name):
    score = decode_with_stub(model, f"{instrument}:{name}")
    assert oracle.compute_control_share(score, 0, name) == 1
    assert not list(find_orphan_ties(score))


def test_controls_follow_their_tracks_in_any_order(model):
    score = decode_with_stub(model, "drums:half-time,bass:quarters,distorted:rhythm:palm-mute:power-chords")
    for track_index, name in [(0, "half-time"), (1, "quarters"), (2, "palm-mute"), (2, "power-chords")]:
        assert oracle.compute_control_share(score, track_index, name) == 1


def test_onset_count_scales_with_the_metre(model):
    score = decode_with_stub(model, "distorted:eighths", metre=(3, 4))
    assert {len(oracle.get_onsets(score, 0, bar_index)) for bar_index in range(2)} <= {5, 6}


def test_plan_overrides_controls_and_silences_tracks(model):
    plans = [BarPlan(), BarPlan(track_controls={1: TrackControls(texture="fill")}, silent_tracks=frozenset({0}))]
    score = decode_with_stub(model, "clean:chords,drums:half-time", planner=lambda _: iter(plans))
    assert "half-time" in oracle.list_controls(score, 1, 0)
    assert "fill" in oracle.list_controls(score, 1, 1)
    assert [bool(bar.note_count) for bar in score.tracks[0].bars] == [True, False]


def test_override_drops_only_conflicting_controls():
    base = TrackControls("7-8", "riff", "palm-mute")
    assert merge_controls(base, TrackControls(texture="arpeggio")) == TrackControls("7-8", "arpeggio")


@pytest.mark.parametrize("use_track_defaults", [True, False])
def test_drums_play_a_beat_only_with_defaults(model, use_track_defaults):
    score = decode_with_stub(model, "drums", use_track_defaults=use_track_defaults)
    assert oracle.compute_control_share(score, 0, "kick-and-snare") == use_track_defaults


@pytest.mark.parametrize("guitar", ["clean", "clean:rhythm", "clean:arpeggio"])
def test_guitar_sounds_the_chords_and_bass_opens_them(model, guitar):
    for chords, tones in PROGRESSIONS.items():
        score = decode_with_stub(model, f"{guitar},bass", 4, chords=chords, use_track_defaults=True)
        assert all(oracle.iter_sounds_chord_tones(score, 0, tones))
        assert all(oracle.iter_opens_on_bass_note(score, 1, tones))


@pytest.mark.parametrize(
    ("positions", "fields", "expected"),
    [
        pytest.param([(5, 0), (4, 2), (3, 2), (2, 1)], {}, True, id="A minor"),
        pytest.param([(5, 0), (4, 2), (3, 2), (2, 1)], {"palm_mute": True}, False, id="palm-muted"),
        pytest.param([(5, 3), (4, 0), (4, 2), (3, 0)], {}, False, id="scale"),
        pytest.param([(5, 1), (4, 9), (3, 2), (2, 12)], {}, False, id="beyond one hand position"),
    ],
)
def test_is_arpeggio(positions, fields, expected):
    beats = tuple(Beat(Duration(4), (Note(*position, **fields),)) for position in positions)
    assert is_arpeggio(TrackBar((beats,)), WHOLE) == expected


def test_cache_matches_the_window_after_resampling(model):
    sequence = make_sequence(model, "distorted:harmonic:shred,drums:fill", use_header_controls=False)
    advance, differences = sequence.advance, {}

    def compare_and_advance(logits):
        if sequence.revision not in differences:
            differences[sequence.revision] = np.abs(logits - model.compute_logits(sequence.window.rows)[-1]).max()
        advance(STUB_LOGITS)

    sequence.advance = compare_and_advance
    sequence.start()
    batch = DecodingBatch(model)
    batch.add_sequence(sequence)
    while len(batch):
        batch.decode_step()
    assert len(differences) > 1
    assert max(differences.values()) < 0.5  # activations are quantized to int8


def test_edits_apply_controls_to_the_chosen_tracks(model):
    song = make_band_song(0, length=2)
    (added,) = gtr_ctrl.add_track(song, "vocals,acoustic:chords", seed=1, model=model)
    assert [track.mixer.program for track in added.score.tracks[-2:]] == [85, 25]
    assert oracle.compute_control_share(added.score, -2, "single-notes") == 1
    (rewritten,) = gtr_ctrl.rewrite(song, 2, "1:palm-mute", seed=1, model=model)
    assert "palm-mute" in oracle.list_controls(rewritten.score, 0, 1)
    assert rewritten.score.tracks[1:] == song.tracks[1:]
