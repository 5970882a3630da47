"""The playback state of appended, copied, replaced and excerpted bars. A test double replaces the model."""

import pytest

import gtr_ctrl
from benchmarks.continuation import compare_notes, perform_score
from gtr_ctrl.api.continuation_form import parse_continuation_form
from gtr_ctrl.editing import planning
from gtr_ctrl.editing.splicing import splice_bars
from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.request import MusicalControls, TrackSpec
from gtr_ctrl.score import (
    QUARTER,
    Bar,
    ChordDiagram,
    Fade,
    Lyrics,
    Metre,
    MixChange,
    Note,
    TempoChange,
    replace,
)
from gtr_ctrl.score.lyrics import assign_syllables
from gtr_ctrl.score.repeats import iter_play_order
from tests.support.builders import make_bar, make_beat, make_quarter_notes, make_song, make_track

RIFF = make_quarter_notes(0, 3, 5, 3)
GENERATED = make_quarter_notes(12, 12, 12, 12)
NEW_KEY = 52  # the MIDI key of GENERATED
FORM = "verse chorus:2 verse outro:1"
OPEN = Bar(repeat_open=True)
CLOSE = Bar(repeat_plays=2)


def apply_edit(edit, generated=GENERATED):
    return splice_bars(
        edit, make_song(*[make_track(*[generated] * len(edit.bar_indices))] * len(edit.header_track_indices))
    )


def extend_song(score, form=None, generated=GENERATED, tempo=None):
    sections = parse_continuation_form(form, score)
    bar_count = sum(section.bar_count for section in sections[1:]) or 2
    return apply_edit(planning.plan_continuation(score, bar_count, MusicalControls(form=sections), tempo), generated)


def rewrite_bars(score, bar_indices, generated=GENERATED):
    return apply_edit(planning.plan_infill(score, bar_indices, [0], MusicalControls()), generated)


def get_new_notes(score):
    notes = [note for note in perform_score(score).notes if note.key == NEW_KEY]
    assert notes
    return notes


def build_mix_bar(*fades, **fields):
    return make_bar(make_beat(1, (6, 0), mix=MixChange(fades=fades, **fields)))


def build_volume_bars(*values):
    return [build_mix_bar(Fade("volume", value)) for value in values]


def build_velocity_bars(*velocities):
    return [make_bar(make_beat(1, Note(6, 0, velocity=velocity))) for velocity in velocities]


def build_tempo_bar(*bpms, ramp=0):
    return Bar(tempos=tuple(TempoChange(float(bpm), index * QUARTER, ramp) for index, bpm in enumerate(bpms)))


def build_numbered_song(*bars):
    return make_song(make_track(*(make_quarter_notes(*[index % 12] * 4) for index in range(len(bars)))), bars=bars)


def assert_exact_return(original, extended):
    expected, actual = perform_score(original), perform_score(extended)
    starts = {text: tick for tick, text in reversed(actual.markers) if tick >= expected.end_tick}
    assert compare_notes(expected.notes, actual.notes, 0) == set()
    assert compare_notes(expected.notes, actual.notes, starts["Verse"]) == set()
    assert sum(starts["Verse"] <= note.tick < starts["Outro"] for note in actual.notes) == len(expected.notes)


@pytest.mark.parametrize(
    ("bars", "expected"),
    [
        ([RIFF] * 3 + [build_mix_bar(Fade("volume", 0, 4, all_tracks=True))], 104),
        ([RIFF] * 3 + [build_mix_bar(Fade("volume", 0, 16))], 104),  # the ramp outlasts the song
        ([RIFF, *build_volume_bars(11), *[RIFF] * 9, *build_volume_bars(9, 6, 3)], 88),
        ([RIFF, *build_volume_bars(0), *[RIFF] * 12], 104),
        ([*build_volume_bars(0, 4, 9, 15)], 120),  # a fade-in
        ([RIFF, *build_volume_bars(9), *[RIFF] * 5], 72),  # a lasting change
    ],
)
def test_new_bars_have_the_volume_before_a_fade_out(bars, expected):
    original = make_song(make_track(*bars))
    extended = extend_song(original).score
    assert {note.volume for note in get_new_notes(extended)} == {expected}
    assert extended.tracks[0].bars[: len(bars)] == original.tracks[0].bars


def test_fade_inside_a_repeat_is_undone_to_the_level_before_the_repeat():
    original = make_song(make_track(RIFF, *build_volume_bars(10, 7, 4)), bars=[Bar(), OPEN, Bar(), CLOSE])
    assert {note.volume for note in get_new_notes(extend_song(original).score)} == {104}


def test_fade_of_all_tracks_is_undone_on_each_track():
    original = make_song(make_track(RIFF, build_mix_bar(Fade("volume", 0, all_tracks=True))), make_track(RIFF, RIFF))
    mixes = [track.bars[2].voices[0][0].mix for track in extend_song(original).score.tracks]
    assert mixes == [MixChange(fades=(Fade("volume", 13),))] * 2


def test_closing_sweeps_and_sound_effects_are_undone():
    ending = build_mix_bar(Fade("balance", 16, 4), Fade("reverb", 16), wah=100, program=120)
    mix = extend_song(make_song(make_track(*[RIFF] * 4, ending))).score.tracks[0].bars[5].voices[0][0].mix
    assert mix == MixChange(program=30, fades=(Fade("balance", 8), Fade("reverb", 0)), wah=-2)


def test_silent_track_is_reported():
    original = make_song(make_track(RIFF))
    muted = replace(original.tracks[0], mixer=replace(original.tracks[0].mixer, mute=True))
    assert "track 1 is muted" in extend_song(replace(original, tracks=(muted,))).remarks[0]


@pytest.mark.parametrize(
    ("velocities", "expected"),
    [((95, 95, 63, 31, 15, 15, 15), 95), ((15, 47, 79, 111), 111), ((79, 79, 79, 127), 79), ((95, *[63] * 5), 63)],
)
def test_new_notes_have_the_velocity_before_a_diminuendo(velocities, expected):
    extended = extend_song(make_song(make_track(*build_velocity_bars(*velocities)))).score
    assert {note.velocity for note in get_new_notes(extended)} == {expected}


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ([build_tempo_bar(100, 70, 40)], 120),
        ([build_tempo_bar(bpm) for bpm in (110, 100, 90, 80, 70, 60)], 120),
        ([build_tempo_bar(30)], 120),
        ([build_tempo_bar(60, 30, 300)], 120),
        ([build_tempo_bar(60, ramp=16), Bar(), Bar(), Bar()], 120),
        ([build_tempo_bar(130), build_tempo_bar(145), build_tempo_bar(160)], 160),
        ([build_tempo_bar(90), Bar(), Bar(), Bar()], 90),
        ([build_tempo_bar(90), Bar(), Bar(), Bar(), build_tempo_bar(50)], 90),
    ],
)
def test_new_bars_have_the_established_tempo(ending, expected):
    extended = extend_song(build_numbered_song(*[Bar()] * 3, *ending)).score
    assert {round(60e6 / note.tempo) for note in get_new_notes(extended)} == {expected}


def test_tempo_and_metre_follow_play_order():
    waltz = [Bar(Metre(3, 4), tempos=(TempoChange(80.0),)), *[Bar(Metre(3, 4))] * 7]
    jump = Bar(Metre(3, 4), directions=("Da Capo al Fine",))
    extended = extend_song(build_numbered_song(*[Bar()] * 3, Bar(directions=("Fine",)), *waltz, jump)).score
    assert (extended.bars[-1].metre, extended.bar_tempos[-1]) == (Metre(4, 4), 120)
    assert {note.tempo for note in get_new_notes(extended)} == {500_000}


def build_direction_bar(*directions):
    return Bar(directions=directions)


STRUCTURES = {
    "repeat": [OPEN, Bar(), Bar(), CLOSE],
    "no opening sign": [Bar(), CLOSE, Bar(), CLOSE],
    "unclosed opening sign": [Bar(), CLOSE, OPEN, Bar()],
    "endings": [OPEN, Bar(endings=(1,), repeat_plays=2), Bar(endings=(2,))],
    "D.C.": [OPEN, CLOSE, build_direction_bar("Da Capo")],
    "D.C. al Fine": [Bar(), build_direction_bar("Fine"), build_tempo_bar(90), build_direction_bar("Da Capo al Fine")],
    "D.S. al Fine": [
        Bar(),
        build_direction_bar("Segno"),
        build_direction_bar("Fine"),
        build_direction_bar("Da Segno al Fine"),
    ],
    "D.S. al Coda": [
        Bar(),
        build_direction_bar("Segno"),
        build_direction_bar("Da Coda"),
        build_direction_bar("Da Segno al Coda"),
        build_direction_bar("Coda"),
    ],
    "both": [
        build_direction_bar("Segno"),
        build_direction_bar("Da Coda"),
        build_direction_bar("Da Segno al Coda"),
        build_direction_bar("Coda", "Fine"),
        build_direction_bar("Da Capo al Fine"),
    ],
}


@pytest.mark.parametrize("name", STRUCTURES)
def test_new_bars_are_played_after_an_unchanged_song(name):
    original = build_numbered_song(*STRUCTURES[name])
    spliced = extend_song(original)
    assert list(iter_play_order(spliced.score.bars)) == [*iter_play_order(original.bars), *spliced.bar_indices]
    has_changed_signs = spliced.score.bars[: len(original.bars)] != original.bars
    assert has_changed_signs == ("Fine" in " ".join(spliced.remarks)) == (name.endswith(("Fine", "both")))


def test_fine_becomes_a_jump_to_the_new_bars():
    bars = extend_song(build_numbered_song(*STRUCTURES["D.C. al Fine"])).score.bars
    assert [bar.directions for bar in bars] == [(), ("Da Coda",), (), ("Da Capo al Coda",), ("Coda",), ()]


@pytest.mark.parametrize("name", STRUCTURES)
def test_return_plays_as_the_song_did(name):
    original = build_numbered_song(*STRUCTURES[name])
    assert_exact_return(original, extend_song(original, FORM).score)


@pytest.mark.parametrize("closing_bar", [RIFF, make_bar()])
def test_return_that_ends_the_form_has_both_repeat_signs(closing_bar):
    original = make_song(make_track(RIFF, RIFF, RIFF, closing_bar), bars=STRUCTURES["repeat"])
    extended = extend_song(original, "verse chorus:2 verse").score
    assert list(iter_play_order(extended.bars)) == [0, 1, 2, 3] * 2 + [4, 5] + [6, 7, 8, 9] * 2
    assert extended.tracks[0].bars[6:] == original.tracks[0].bars


@pytest.mark.parametrize("signs", [[Bar()] * 3, [OPEN, Bar(), CLOSE]])
def test_return_starts_with_the_initial_sound_volume_and_tempo(signs):
    original = make_song(make_track(RIFF, build_mix_bar(Fade("volume", 16), program=27), RIFF), bars=signs)
    assert_exact_return(original, extend_song(original, FORM, tempo=77).score)


def test_no_link_crosses_into_or_out_of_a_return():
    first = make_bar(make_beat(1, Note(6, 3, tie=True)))
    last = make_bar(make_beat(1, Note(6, 5, slides=("legato",))))
    generated = make_bar(make_beat(2, Note(6, 12, tie=True)), make_beat(2, Note(6, 12, slides=("legato",))))
    original = make_song(make_track(first, RIFF, last))
    extended = extend_song(original, FORM, generated).score
    assert_exact_return(original, extended)
    assert {note.tick // 3840 for note in get_new_notes(extended)} >= {3, 8}


@pytest.mark.parametrize("pickup", [Bar(pickup=True), Bar(Metre(1, 4))])
def test_pickup_leads_into_the_return(pickup):
    original = make_song(make_track(make_quarter_notes(7), RIFF, RIFF), bars=[pickup, Bar(), Bar()])
    spliced = extend_song(original, FORM)
    assert spliced.score.tracks[0].bars[3:] == (GENERATED, make_quarter_notes(12, 12, 12, 7), RIFF, RIFF, GENERATED)
    assert [bar.marker and bar.marker.text for bar in spliced.score.bars[3:]] == [
        "Chorus",
        None,
        "Verse",
        None,
        "Outro",
    ]
    assert spliced.bar_indices == range(3, 8)


def test_pickup_after_the_songs_own_bars_is_a_short_bar():
    original = make_song(
        make_track(make_quarter_notes(7), RIFF),
        make_track(make_bar(make_beat(1)), RIFF),
        bars=[Bar(pickup=True), Bar()],
    )
    extended = extend_song(original, "verse verse").score
    assert extended.bars[2].metre == Metre(1, 4)
    assert [track.bars[2].ticks for track in extended.tracks] == [QUARTER] * 2


def test_generated_section_returns_in_its_metres():
    original = build_numbered_song(*[Bar(Metre(5, 4)), Bar()] * 2)
    metres = [bar.metre for bar in extend_song(original, "verse chorus:3 chorus outro:1").score.bars]
    assert metres[4:7] == metres[7:10]


def test_continue_rejects_more_than_16_sounding_tracks():
    with pytest.raises(RequestError, match="17 tracks play in bars 1-1"):
        gtr_ctrl.continue_song(make_song(*[make_track(RIFF)] * 17), 1)


@pytest.mark.parametrize("effect", [{"hammer": True}, {"slides": ("legato",)}])
@pytest.mark.parametrize(
    ("target", "is_kept"), [((6, 14), True), ((6, 12), False), ((5, 14), False), (Note(6, 12, tie=True), False)]
)
def test_link_into_rewritten_bars_has_a_valid_target_or_is_removed(effect, target, is_kept):
    origin = Note(6, 12, **effect)
    spliced = rewrite_bars(
        make_song(make_track(make_bar(make_beat(1, origin)), RIFF, RIFF)), range(1, 2), make_bar(make_beat(1, target))
    )
    assert spliced.score.tracks[0].bars[0].voices[0][0].notes == (origin if is_kept else Note(6, 12),)
    assert bool(spliced.remarks) != is_kept


def test_lost_chord_diagrams_are_listed(tmp_path):
    chord = make_bar(make_beat(1, (6, 0), chord=ChordDiagram("Em", frets=(0, 0, 0, 2, 2, 0))))
    (take,) = gtr_ctrl.rewrite(make_song(make_track(chord, chord)), 1, seed=1, output=tmp_path / "new.gp")
    assert "chord diagrams in the rewritten bars" in take.left_out
    assert take.score.tracks[0].bars[1] == chord


def test_simile_sign_after_rewritten_bars_is_written_out():
    rewritten = rewrite_bars(make_song(make_track(RIFF, *[replace(RIFF, simile="one")] * 2)), range(1)).score
    assert rewritten.tracks[0].bars == (GENERATED, RIFF, replace(RIFF, simile="one"))


@pytest.mark.parametrize("generated", [make_bar(make_beat(1, (6, 1))), make_bar(*[make_beat(8, (6, 1))] * 8)])
def test_lyrics_after_rewritten_bars_stay_on_their_notes(generated):
    original = make_song(make_track(RIFF, RIFF), lyrics=Lyrics(1, ((1, "a b c-d [x] e f g h"),)))
    rewritten = rewrite_bars(original, range(1), generated).score
    assert assign_syllables(rewritten)[0, 1] == assign_syllables(original)[0, 1]


def test_rewritten_bars_keep_a_fade_by_velocity():
    rewritten = rewrite_bars(make_song(make_track(*build_velocity_bars(95, 95, 63, 31))), range(2, 4)).score
    assert [note.velocity for note in get_new_notes(rewritten)] == [63] * 4 + [31] * 4


def test_filling_the_silence_after_a_fade_out_is_audible():
    original = make_song(
        make_track(RIFF, RIFF, *build_volume_bars(0), make_bar()), bars=[Bar(), Bar(), build_tempo_bar(40), Bar()]
    )
    notes = get_new_notes(rewrite_bars(original, range(3, 4)).score)
    assert {(note.volume, note.tempo) for note in notes} == {(104, 500_000)}


def test_added_track_fades_with_the_band_but_not_with_one_track():
    def get_volumes(*tracks):
        extended = apply_edit(
            planning.plan_accompaniment(make_song(*tracks), [TrackSpec("clean")], MusicalControls())
        ).score
        return [note.volume for note in get_new_notes(extended)[::4]]

    fading = make_track(RIFF, RIFF, RIFF, *build_volume_bars(6, 0))
    assert get_volumes(fading, fading) == [104, 104, 104, 48, 0]
    assert get_volumes(fading, make_track(*[RIFF] * 5)) == [104] * 5


def test_added_track_follows_a_fade_by_velocity():
    original = make_song(make_track(*build_velocity_bars(95, 95, 95, 63, 31)))
    extended = apply_edit(planning.plan_accompaniment(original, [TrackSpec("clean")], MusicalControls())).score
    assert [note.velocity for note in get_new_notes(extended)[::4]] == [95, 95, 95, 63, 31]


def test_excerpt_starts_in_the_state_of_its_first_pass():
    first_ending = Bar(endings=(1,), repeat_plays=2, tempos=(TempoChange(60.0),))
    mixed = build_mix_bar(Fade("volume", 5, all_tracks=True), Fade("balance", 2), program=27)
    tied = make_bar(make_beat(1, Note(6, 0, tie=True)))
    original = make_song(
        make_track(RIFF, mixed, tied, RIFF),
        make_track(*[RIFF] * 4),
        bars=[OPEN, first_ending, Bar(endings=(2,)), build_direction_bar("Da Capo")],
        lyrics=Lyrics(2, ((2, "a b c d e f"),)),
    )
    excerpt = original.only_bars(range(2, 4))
    mixers = [track.mixer for track in excerpt.tracks]
    assert [(mixer.program, mixer.volume, mixer.balance) for mixer in mixers] == [(27, 40, 16), (30, 40, 64)]
    assert (excerpt.tempo.bpm, original.bar_tempos) == (120, [120, 60, 120, 120])
    assert excerpt.bars == (Bar(), Bar())
    assert excerpt.tracks[0].bars[0] == make_bar(make_beat(1, (6, 0)))
    assert excerpt.lyrics.lines == ((1, "e f"),)


@pytest.mark.parametrize("bars", [[Bar()] * 3, [Bar(), Bar(), Bar(tempos=(TempoChange(60.0, linear=True),))]])
def test_linear_tempo_ramp_neither_reaches_new_bars_nor_is_lost_in_a_return(bars):
    original = make_song(make_track(RIFF, RIFF, RIFF), bars=bars, tempo=TempoChange(120.0, linear=True))
    assert_exact_return(original, extend_song(original, FORM, tempo=200).score)
