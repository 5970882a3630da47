"""Edits that select or reuse sections, and what edits remember of a song: its key, genre and chord names."""

import pytest

import gtr_ctrl
from benchmarks.continuation import perform_score
from gtr_ctrl.arrangement.annotations import add_chord_names
from gtr_ctrl.arrangement.provenance import build_credits, read_stored_genre
from gtr_ctrl.editing import planning
from gtr_ctrl.editing.song_key import estimate_tonality
from gtr_ctrl.generation.request import MusicalControls
from gtr_ctrl.score import Bar, Credits, Marker, TempoChange, replace
from gtr_ctrl.score.parsing import parse_chords, parse_key
from tests.editing.test_playback_state import extend_song
from tests.support.builders import make_bar, make_beat, make_quarter_notes, make_song, make_track

VERSE = [make_quarter_notes(5, 5, 8, 7), make_quarter_notes(5, 10, 12, 5)]
CHORUS = [make_quarter_notes(8, 8, 12, 8), make_quarter_notes(3, 3, 1, 5)]
NAMES = ("Verse", "Chorus", "Verse", "Chorus 2")
SONG = make_song(
    make_track(*(VERSE + CHORUS) * 2), bars=[bar for name in NAMES for bar in (Bar(marker=Marker(name)), Bar())]
)


def list_texts(track):
    return [[beat.text for _, beat in bar.timed_beats() if beat.text] for bar in track.bars]


def test_rewrite_changes_every_occurrence_alike():
    progress = []
    takes = gtr_ctrl.rewrite(
        SONG, section="chorus", seed=1, takes=2, on_progress=lambda *counts: progress.append(counts)
    )
    for take in takes:
        bars = list(take.score.tracks[0].bars)
        assert bars[:2] == bars[4:6] == VERSE
        assert bars[2:4] == bars[6:] != CHORUS
        assert take.bar_ranges == (range(3, 5), range(7, 9))
    assert sorted(progress) == [(count, 8) for count in range(1, 9)]


def test_occurrences_that_differed_share_no_bars():
    song = replace(SONG, tracks=(make_track(*VERSE, *CHORUS, *VERSE, *VERSE),))
    plan = planning.plan_infill(song, range(6, 8), [0], MusicalControls(), [range(2, 4)])
    assert not any(bar_plan.fixed_bar.track_bars for bar_plan in plan.planner(None))


@pytest.mark.parametrize(
    ("selection", "expected_indices", "expected_summary"),
    [(["--bars", "2-3"], [1, 2], "bars 2-3;"), (["--section", "Chorus"], [2, 3, 6, 7], "bars 3-4 and 7-8;")],
)
def test_added_track_plays_only_in_the_selection(run_cli, selection, expected_indices, expected_summary):
    gtr_ctrl.save(SONG, "song.gp5")
    result = run_cli("add-track", "song.gp5", "--instrument", "bass", *selection, "--seed", 1, "-o", "band.gp5")
    assert expected_summary in result.stdout
    guitar, bass = gtr_ctrl.load("band.gp5").tracks
    assert guitar.bars == gtr_ctrl.load("song.gp5").tracks[0].bars
    assert [index for index, bar in enumerate(bass.bars) if bar.note_count] == expected_indices
    assert {bar.ticks for bar in bass.bars} == {Bar().metre.ticks}


def test_rewrite_needs_a_selection(run_cli):
    run_cli("rewrite", "song.gp5").assert_error(2, "--bars or --section")


def test_continuation_copies_a_marked_section_with_its_repeat_and_tempo():
    chorus_start = Bar(marker=Marker("Chorus"), repeat_open=True, tempos=(TempoChange(150.0),))
    bridge_start = Bar(marker=Marker("Bridge"), tempos=(TempoChange(90.0),))
    bars = [Bar(marker=Marker("Verse")), Bar(), chorus_start, Bar(repeat_plays=2), bridge_start, Bar()]
    song = make_song(make_track(*VERSE, *CHORUS, *VERSE[::-1]), bars=bars)
    score = extend_song(song, "chorus verse").score
    assert list(score.tracks[0].bars[6:]) == CHORUS + VERSE
    assert [bar.marker.text for bar in score.bars if bar.marker] == ["Verse", "Chorus", "Bridge", "Chorus", "Verse"]
    assert score.bar_tempos[6:] == [150, 150, 120, 120]
    assert len(perform_score(score).notes) == 4 * (8 + 4 + 2)


@pytest.mark.parametrize(
    ("chords", "expected_key"), [("C G Am F", "A minor"), ("G F", "A minor"), ("F# B C#", "F# major")]
)
def test_edits_keep_the_songs_key_unless_the_chords_contradict_it(chords, expected_key):
    controls = MusicalControls(chords=parse_chords(chords))
    plans = planning.plan_continuation(SONG, 2, controls, None), planning.plan_infill(SONG, range(2, 4), [], controls)
    for plan in plans:
        assert str(plan.key) == str(next(plan.planner(None)).conditioning.key) == expected_key


def test_continuation_writes_chord_names_and_swing_and_remembers_the_genre(round_trip):
    credits = replace(build_credits("blues", None, 1), title="Renamed")
    song = round_trip(replace(SONG, credits=credits), ".gp5")
    (take,) = gtr_ctrl.continue_song(song, 2, chords="C | G Am", swing=True, seed=1)
    assert list_texts(take.score.tracks[0])[7:] == [[], ["C"], ["G", "Am"]]
    assert [bar.swing for bar in take.score.bars[7:]] == [None, "eighth", "eighth"]
    assert take.genre == "blues"


def test_chord_names_replace_old_ones_and_keep_other_text():
    bar = make_bar(make_beat(2, (6, 0), text="let ring"), make_beat(4, (6, 0), text="Em"), make_beat(4, text="am"))
    score = add_chord_names(make_song(make_track(bar), make_track(VERSE[0])), {0: parse_chords("C")[0]}, [0])
    assert list_texts(score.tracks[0]) == [["C let ring", "am"]]


@pytest.mark.parametrize(
    ("credits", "expected_genre"), [(Credits("Jazz take", tabber="gtr-ctrl"), "jazz"), (Credits("Jazz take"), None)]
)
def test_genre_is_read_from_the_title_of_our_own_files(credits, expected_genre):
    assert read_stored_genre(replace(SONG, credits=credits)) == expected_genre


@pytest.mark.parametrize(
    ("key", "sharps", "expected_key"), [("C", 0, "C major"), ("C", 2, "A minor"), ("B", 5, "A minor")]
)
def test_stored_key_holds_while_the_signature_and_the_notes_fit(key, sharps, expected_key):
    bars = tuple(replace(bar, key=sharps) for bar in SONG.bars)
    song = replace(SONG, bars=bars, credits=build_credits("rock", parse_key(key), 1))
    assert str(estimate_tonality(song).key) == expected_key
