"""Property-based round trips through each format that has a actualer, and through the compact tokenizer."""

from hypothesis import given

from gtr_ctrl.formats import registry
from gtr_ctrl.score import replace
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder, decode_score
from gtr_ctrl.tokenization.compact.vocabulary import BAR, END
from tests.support.builders import list_onsets
from tests.support.strategies import deterministic_settings, scores


def round_trip(score, format_name):
    return registry.loads(registry.dumps(score, format_name).data)


def list_note_beats(score):
    """Return each track's beats that have notes, with their positions. Rests are omitted, as their notation varies."""
    tracks = [
        [
            (
                bar_index,
                tick,
                beat.duration.ticks,
                replace(beat, duration=None, notes=tuple(map(normalize_note, beat.notes))),
            )
            for bar_index, bar in enumerate(track.bars)
            for tick, beat in bar.timed_beats()
            if beat.notes
        ]
        for track in score.tracks
    ]
    return [notes for notes in tracks if notes]


def normalize_note(note):
    """Reduce a bend to its first and last pitch, and drop the staff line of a drum."""
    ends = note.bend and (note.bend.points[0].cents, note.bend.points[-1].cents)
    return replace(note, bend=ends, string=0 if note.fret >= 35 else note.string)


@deterministic_settings
@given(scores())
def test_gp5_keeps_everything(score):
    assert round_trip(score, "gp5") == score


@deterministic_settings
@given(scores(tunings=("standard", "dadgad", "eight-string"), max_voices=4))
def test_gp_keeps_everything(score):
    actual = round_trip(score, "gp")
    assert list_note_beats(actual) == list_note_beats(score)
    assert (actual.bars, actual.credits, actual.tempo) == (score.bars, score.credits, score.tempo)
    assert [(track.name, track.tuning, track.capo, track.mixer) for track in actual.tracks] == [
        (track.name, track.tuning, track.capo, track.mixer) for track in score.tracks
    ]
    second_pass = round_trip(actual, "gp")
    assert [track.bars for track in second_pass.tracks] == [track.bars for track in actual.tracks]


@deterministic_settings
@given(scores(tunings=("standard",), max_voices=1, with_metadata=False))
def test_dadagp_keeps_notes_and_bars(score):
    actual = round_trip(score, "dadagp")
    assert list_note_beats(actual) == list_note_beats(score)
    assert [replace(bar, tempos=[tempo.bpm for tempo in bar.tempos]) for bar in actual.bars] == [
        replace(bar, tempos=[tempo.bpm for tempo in bar.tempos]) for bar in score.bars
    ]


@deterministic_settings
@given(scores(max_voices=1))
def test_dadagp_keeps_every_pitch_in_any_tuning(score):
    assert sorted(onset[1:] for onset in list_onsets(round_trip(score, "dadagp"))) == sorted(
        onset[1:] for onset in list_onsets(score)
    )


@deterministic_settings
@given(scores(max_voices=4, with_metadata=False))
def test_compact_tokenizer_keeps_notes_and_metres(score):
    excerpt = ExcerptEncoder(score)
    if excerpt.track_indices:
        window = ContextWindow(excerpt.header)
        for bar_number, bar in enumerate(excerpt, 1):
            window.append_bar(bar, closing=END if bar_number == len(score.bars) else BAR)
        actual = decode_score(window.grammar.header, window.grammar.bars)
        assert list_note_beats(actual) == list_note_beats(score)
        assert [(bar.metre, bar.swing) for bar in actual.bars] == [(bar.metre, bar.swing) for bar in score.bars]
