"""`continue`, `add-track` and `rewrite`."""

import random
import re
from pathlib import Path

import pytest

import gtr_ctrl
from gtr_ctrl.metrics import pitch
from gtr_ctrl.score import Bar, Duration, Fade, Lyrics, Marker, Metre, MixChange, Note, TempoChange, replace
from gtr_ctrl.score.harmony import MODES
from gtr_ctrl.score.instruments import get_track_instrument
from tests.oracles.edits import find_changes_outside
from tests.oracles.rules import find_orphan_ties
from tests.support.builders import (
    list_onsets,
    make_band_song,
    make_bar,
    make_beat,
    make_quarter_notes,
    make_song,
    make_track,
)

DROP_C = (62, 57, 53, 48, 43, 36)


def make_riff_song(bar_count=8, **fields):
    """Power chords on E, C, G and D."""
    bars = [
        make_bar(*[make_beat(8, (string - 1, fret + 2), (string, fret))] * 8)
        for string, fret in ((6, 0), (5, 3), (6, 3), (5, 5))
    ]
    return make_song(make_track(*(bars[index % 4] for index in range(bar_count)), **fields))


@pytest.fixture
def annotated_score(run_cli):
    """A song with features that the tokenizer does not encode, saved as mine.gp5."""
    score = make_band_song(3, 16)
    bars = list(score.bars)
    bars[4] = Bar(marker=Marker("Chorus"), repeat_open=True, tempos=(TempoChange(97.0),))
    bars[9] = Bar(repeat_plays=3)
    guitar = list(score.tracks[0].bars)
    mix = MixChange(program=27, fades=(Fade("volume", 9),))
    guitar[5] = make_bar(make_beat(2, (6, 1), text="softly", mix=mix), make_beat(2, (6, 3)))
    guitar[7] = make_bar(make_beat(1, (3, 14), (4, 14)))
    guitar[8] = make_bar(make_beat(1, Note(3, 14, tie=True), Note(4, 14, tie=True)))
    tracks = (replace(score.tracks[0], bars=tuple(guitar)), *score.tracks[1:])
    gtr_ctrl.save(replace(score, bars=tuple(bars), tracks=tracks, lyrics=Lyrics(2, ((1, "la la"),))), "mine.gp5")
    return gtr_ctrl.load("mine.gp5")


@pytest.mark.parametrize(
    ("command", "bars", "tracks"),
    [
        (["continue", "--bars", 4], range(17, 21), (1, 2, 3)),
        (["add-track", "--instrument", "lead,", "pads"], range(1, 17), (4, 5)),
        (["rewrite", "--bars", "5-8"], range(5, 9), (1, 2, 3)),
        (["rewrite", "--bars", "5-8", "--track", "1"], range(5, 9), (1,)),
        (["rewrite", "--bars", "16", "--track", "2,3"], range(16, 17), (2, 3)),
    ],
)
def test_edit_changes_only_the_generated_bars(run_cli, alphatab, annotated_score, command, bars, tracks):
    result = run_cli(command[0], "mine.gp5", *command[1:], "--seed", 1, "-o", "new.gp5")
    assert (result.exit_code, result.stderr) == (0, "")
    assert f"bars {bars[0]}-{bars[-1]};" in result.stdout
    assert re.search(rf"\b[A-G][#b]? ({'|'.join(MODES)})\b", result.stdout)
    edited = gtr_ctrl.load("new.gp5")
    assert find_changes_outside(annotated_score, edited, bars, tracks) == []
    assert list_onsets(edited) != list_onsets(annotated_score)
    assert list(find_orphan_ties(edited)) == []
    assert len(alphatab.read(Path("new.gp5").resolve()).bars) == max(bars[-1], 16)
    (annotated_beat,) = [beat for _, beat in edited.tracks[0].bars[5].timed_beats() if beat.text]
    assert annotated_beat.mix == annotated_score.tracks[0].bars[5].voices[0][0].mix


def test_edit_does_not_overwrite_its_input(run_cli, annotated_score):
    data = Path("mine.gp5").read_bytes()
    run_cli("continue", "mine.gp5", "-o", "mine.gp5").assert_error(1, "--force")
    assert Path("mine.gp5").read_bytes() == data


def test_edit_saves_next_to_its_input_by_default(run_cli, annotated_score):
    data = Path("mine.gp5").read_bytes()
    assert run_cli("rewrite", "mine.gp5", "--bars", 1, "--seed", 7, "--takes", 2).exit_code == 0
    assert sorted(map(str, Path().iterdir())) == ["mine-7-1.gp5", "mine-7-2.gp5", "mine.gp5"]
    assert Path("mine.gp5").read_bytes() == data


def test_add_track_matches_the_tuning_and_harmony_of_the_song():
    original = make_riff_song(tuning=DROP_C, capo=1)
    takes = gtr_ctrl.add_track(original, "bass,drums,guitar", seed=1, takes=5)
    for take in takes:
        _, bass, _, guitar = take.score.tracks
        assert [get_track_instrument(track) for track in take.score.tracks[1:]] == ["bass", "drums", "distorted"]
        assert (bass.tuning, bass.capo, guitar.tuning, guitar.capo) == ((41, 36, 31, 24), 0, DROP_C, 1)
        assert all(bar.note_count for track in take.score.tracks for bar in track.bars)
        assert len({track.mixer.channel for track in take.score.tracks}) == 4
        assert (guitar.name, take.tracks) == ("Lead Guitar", (2, 3, 4))
    assert sorted(pitch.compute_bass_fit(replace(take.score, tracks=take.score.tracks[:2])) for take in takes)[2] > 0.75


def test_rewrite_changes_every_bar():
    original = make_riff_song(16)
    for take in gtr_ctrl.rewrite(original, "9-12", seed=1, takes=4):
        assert all(
            edited != original_bar
            for edited, original_bar in zip(take.score.tracks[0].bars[8:12], original.tracks[0].bars[8:12], strict=True)
        )


def test_continue_with_a_form_copies_returning_sections():
    original = make_riff_song(4)
    original = replace(original, bars=(*original.bars[:3], Bar(repeat_plays=2)))
    (take,) = gtr_ctrl.continue_song(original, form="verse chorus:6 verse chorus outro:2", seed=1)
    bars, track_bars = take.score.bars, take.score.tracks[0].bars
    assert {index: bar.marker.text for index, bar in enumerate(bars) if bar.marker} == {
        0: "Verse", 4: "Chorus", 10: "Verse", 14: "Chorus", 20: "Outro"
    }  # fmt: skip
    assert track_bars[10:14] == track_bars[:4] == original.tracks[0].bars
    assert (bars[10].repeat_open, bars[13].repeat_plays) == (True, 2)
    assert track_bars[14:19] == track_bars[4:9]
    assert not set(track_bars[4:10]) & set(track_bars[:4])
    assert take.key == "E minor"


def test_continue_repeats_a_metre_cycle():
    bars = [make_bar(make_beat(Duration(2, 1), (6, 0))), make_bar(make_beat(2, (6, 3)), make_beat(8, (6, 5)))] * 2
    original = make_song(make_track(*bars), bars=[Bar(Metre(3, 4)), Bar(Metre(5, 8))] * 2)
    score = gtr_ctrl.continue_song(original, 3, tempo=77, seed=1)[0].score
    assert [bar.metre for bar in score.bars[4:]] == [Metre(3, 4), Metre(5, 8), Metre(3, 4)]
    assert [bar.ticks for bar in score.tracks[0].bars] == [bar.metre.ticks for bar in score.bars]
    assert score.bar_tempos == [120] * 4 + [77] * 3


@pytest.fixture
def sparse_song():
    """A pickup bar, then bars with and without notes in turn."""
    bars = make_quarter_notes(3), make_quarter_notes(0, 0, 3, 5), make_bar(), make_quarter_notes(5, 3, 0, 0), make_bar()
    return make_song(make_track(*bars), bars=[Bar(pickup=True), *[Bar()] * 4])


def test_add_track_keeps_a_pickup_short_and_empty_bars_silent(sparse_song):
    score = gtr_ctrl.add_track(sparse_song, "bass", seed=1)[0].score
    assert score.bar_ticks(0) == sparse_song.bar_ticks(0)
    assert [bool(bar.note_count) for bar in score.tracks[1].bars] == [True, True, False, True, False]


def test_continue_suggests_rewrite_for_trailing_empty_bars(sparse_song):
    assert re.search(r"rewrite.*\b5\b", gtr_ctrl.continue_song(sparse_song, 1)[0].remarks[0])


def test_rewrite_fills_an_empty_bar(sparse_song):
    assert gtr_ctrl.rewrite(sparse_song, 5)[0].score.tracks[0].bars[4].note_count


def test_continue_supports_a_keyboard_track():
    original = make_song(make_track(*[make_quarter_notes(60, 64, 67, 72, string=1)] * 4, tuning=(0,) * 10, program=0))
    pitches = [pitch for *_, pitch in list_onsets(gtr_ctrl.continue_song(original, 4, seed=1)[0].score)]
    assert len(pitches) > 16
    assert min(pitches) >= 40


@pytest.mark.parametrize(
    ("arguments", "exit_code", "fragments"),
    [
        (["rewrite", "mine.gp5", "--bars", "15-17"], 1, ["no bar 17", "1-16"]),
        (["rewrite", "mine.gp5", "--bars", "3-2"], 2, ["3-2", "1-16"]),
        (["rewrite", "mine.gp5", "--bars", "1", "--track", "4"], 2, ["no track 4", "2 Bass"]),
        (["rewrite", "mine.gp5", "--bars", "1", "--track", "bass"], 2, ["track number", "bass"]),
        (["add-track", "mine.gp5", "--instrument", "tuba"], 2, ["tuba", "drums"]),
        (["continue", "mine.gp5", "--form", "verse:3 chorus"], 2, ["verse has 4 bars"]),
        (["continue", "mine.gp5", "--form", "verse"], 2, ["new bars"]),
        (["continue", "nothing.gp5"], 1, ["nothing.gp5", "cannot be read"]),
    ],
)
def test_edit_rejects_an_invalid_request(run_cli, annotated_score, arguments, exit_code, fragments):
    run_cli(*arguments).assert_error(exit_code, *fragments)
    assert list(map(str, Path().iterdir())) == ["mine.gp5"]


def test_edits_of_real_files_change_only_the_generated_bars(shared, tmp_path):
    paths = sorted(path for path in (shared / "formats").rglob("*.gp") if path.stat().st_size < 30_000)
    checked_count = 0
    for path in random.Random(0).sample(paths, 12):
        original = gtr_ctrl.load(path)
        gtr_ctrl.save(original, tmp_path / "plain.gp")
        if original.note_count:
            options = {"seed": 1, "output": tmp_path / "new.gp", "force": True}
            for edit, argument in ((gtr_ctrl.continue_song, 2), (gtr_ctrl.add_track, "bass"), (gtr_ctrl.rewrite, 1)):
                (take,) = edit(original, argument, **options)
                before, after = gtr_ctrl.load(tmp_path / "plain.gp"), gtr_ctrl.load(take.path)
                assert find_changes_outside(before, after, take.bars, take.tracks) == [], path
                checked_count += 1
    assert checked_count
