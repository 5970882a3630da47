"""Reading text tab: typed staves, the text around them, the writer's output, and malformed input."""

import pytest

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import registry
from gtr_ctrl.formats.text_tab.untimed_score import RHYTHM_REMARK
from gtr_ctrl.score import WHOLE, Marker, Metre, replace
from gtr_ctrl.score.bend_curves import classify_bend
from gtr_ctrl.score.tunings import TUNINGS
from gtr_ctrl.score.validation import validate_score
from tests.support.builders import list_onsets, make_band_song
from tests.support.mutation import mutate_bytes

SONG = """\
Title: Café
Artist: Nobody
Tuning: Drop D, capo 2
Tempo: 96 bpm

[Intro]
   Em              G
e|-----------------|-----------------|
B|-----------------|-----------------|
G|-----------------|---------7b9-----| x4
D|-2---2---2---2---|-5---5h7---------|
A|-2---2---2---2---|-----------------|
E|-0---0---0---0---|-----------------|
   PM---|

Verse 1:
Am        C
Some words - and more words

3/4
e|-0---1---3---|
B|-------------|
G|-------------|
D|-------------|
A|-------------|
E|-------------|
"""


def build_staff(row, labels="eBGDAE"):
    """Return a staff whose third row is `row`."""
    blank_row = "".join(character if character == "|" else "-" for character in row)
    return "".join(f"{label}|{row if index == 2 else blank_row}|\n" for index, label in enumerate(labels))


def list_notes(score, track_index=0):
    return [note for bar in score.tracks[track_index].bars for _, beat in bar.timed_beats() for note in beat.notes]


def list_attacks(score, bar_index=0):
    """Return (onset in sixteenths, string, fret) for the first track."""
    beats = score.tracks[0].bars[bar_index].timed_beats()
    return [(16 * tick / WHOLE, note.string, note.fret) for tick, beat in beats for note in beat.notes if not note.tie]


def test_reads_song_with_its_captions():
    imported = registry.read_data(SONG)
    score = imported.score
    (track,) = score.tracks
    assert imported.remarks == (RHYTHM_REMARK,)
    assert (score.credits.title, score.credits.artist, score.tempo.bpm) == ("Café", "Nobody", 96)
    assert (track.tuning, track.capo) == (TUNINGS["drop-d"], 2)
    assert [bar.marker for bar in score.bars] == [Marker("Intro"), None, Marker("Verse 1")]
    assert [(bar.repeat_open, bar.repeat_plays) for bar in score.bars] == [(True, 0), (False, 4), (False, 0)]
    assert [bar.metre for bar in score.bars] == [Metre(), Metre(), Metre(3, 4)]
    assert list_attacks(score, 1) == [(0, 4, 5), (4, 4, 5), (6, 4, 7), (8, 3, 7)]
    assert [beat.notes[0].palm_mute for beat in track.bars[0].voices[0]] == [True, True, False, False]
    assert [bar.voices[0][0].chord.name for bar in track.bars[:2]] == ["Em", "G"]


@pytest.mark.parametrize(
    "data",
    [
        SONG.replace("\n", "\r\n").encode("cp1252"),
        SONG.replace("\n", "\r\r\n").encode(),
        SONG.replace("\n", "\r").encode("utf-8-sig"),
        SONG.encode("utf-16"),
        SONG.replace("-", "\u2013").replace(" ", "\u00a0").encode(),
        SONG.replace("e|-", "[tab]e|-").replace("---|\n\n", "---|[/tab]\n\n").encode(),
        SONG.rstrip().encode(),
    ],
    ids=["cp1252", "double spacing", "BOM", "UTF-16", "typographic", "markup", "no final newline"],
)
def test_saved_variant_equals_clean_file(data):
    assert registry.loads(data) == registry.loads(SONG)


@pytest.mark.parametrize(
    ("row", "frets"),
    [
        ("-109--9--7-", [10, 9, 9, 7]),
        ("-7/121212--", [7, 12, 12, 12]),
        ("-5-33221100-", [5, 3, 3, 2, 2, 1, 1, 0, 0]),
        ("-2--22--0--", [2, 2, 2, 0]),
        ("-19-22-24--", [19, 22, 24]),
        ("-7b9r7p5-5tr7-", [7, 5, 5]),
        ("-3--(hold A7)--5--", [3, 5]),
    ],
)
def test_splits_digits_into_frets(row, frets):
    assert [note.fret for note in list_notes(registry.loads(build_staff(row))) if not note.tie] == frets


def test_reads_technique_marks():
    notes = list_notes(registry.loads(build_staff("-5h7-7/9-|-7b8r7-5~----|-x---<12>(3)-(3)-|-/5--5\\--")))
    hammer, _, slide, _, bend, vibrato, dead, harmonic, ghost, slide_in, slide_out = (n for n in notes if not n.tie)
    assert (hammer.hammer, slide.slides, classify_bend(bend.bend)) == (True, ("shift",), ("release", 100))
    assert (vibrato.vibrato, dead.dead, harmonic.harmonic.kind, ghost.ghost) == ("slight", True, "natural", True)
    assert (slide_in.slides, slide_out.slides) == (("in_below",), ("out_down",))


@pytest.mark.parametrize(
    ("header", "labels", "tuning"),
    [
        ("", "GDAE", TUNINGS["bass"]),
        ("", "GDAEB", TUNINGS["bass-five-string"]),
        ("", "eHGDAE", TUNINGS["standard"]),
        ("", "EADGBe", TUNINGS["standard"]),
        ("", "dafcgc", (62, 57, 53, 48, 43, 36)),
        ("", "eBGDAEB", TUNINGS["seven-string"]),
        ("Tuning: DADGAD", [""] * 6, TUNINGS["dadgad"]),
        ("Tuning: Eb Ab Db Gb Bb Eb", "eBGDAE", (63, 58, 54, 49, 44, 39)),
        ("Tune down 1/2 step", "GDAE", (42, 37, 32, 27)),
        ("Open G tuning", [""] * 6, TUNINGS["open-g"]),
        ("Bend it, then drop a whole step down with the bar", "eBGDAE", TUNINGS["standard"]),
    ],
)
def test_finds_tuning(header, labels, tuning):
    assert registry.loads(f"{header}\n\n{build_staff('-0---3---', labels)}").tracks[0].tuning == tuning


def test_reads_riff_without_labels_or_bar_lines():
    rows = ["-" * 24] * 4 + ["-0-3-5---0-3-6-5---0-3--", "-" * 24]
    score = registry.loads("\n".join(rows))
    assert list_attacks(score) == [(0, 5, 0), (2, 5, 3), (4, 5, 5), (8, 5, 0), (10, 5, 3), (12, 5, 6), (14, 5, 5)]
    assert list_attacks(score, 1) == [(2, 5, 0), (4, 5, 3)]


def test_reads_fragment_with_only_some_strings():
    assert list_attacks(registry.loads("D|-2---10--|\nA|-0----8--|\n")) == [(0, 4, 2), (0, 5, 0), (8, 4, 10), (8, 5, 8)]


def test_reads_drums_with_repeat_bracket_and_counts():
    score = registry.loads(
        "  |-------x3-------|\n"
        "HH|x---x---x---o---|x---x---|\n"
        "S |----O-------g---|--------|\n"
        "B |o---------------|o-------|\n"
        "  |1 + 2 + 3 + 4 + |1 + 2 + |\n"
    )
    assert [(bar.metre.beats, bar.repeat_plays) for bar in score.bars] == [(4, 3), (2, 0)]
    hits = [(onset, number) for onset, _, number in list_attacks(score)]
    assert hits == [(0, 42), (0, 36), (4, 42), (4, 38), (8, 42), (12, 46), (12, 38)]


def test_duration_letters_override_spacing():
    score = registry.loads("   H. E E\n" + build_staff("-5--7-9-"))
    assert [onset for onset, _, _ in list_attacks(score)] == [0, 12, 14]


@pytest.mark.parametrize(
    "layout", ["{guitar}{bass}", "Track 1: Lead\n\n{guitar}\nTrack 2: Low\n\n{bass}"], ids=["stacked", "by track"]
)
def test_parts_play_together(layout):
    score = registry.loads(layout.format(guitar=build_staff("-5---7---"), bass=build_staff("-0-0-0-0-", "GDAE")))
    assert [[bar.note_count for bar in track.bars] for track in score.tracks] == [[2], [4]]


def test_round_trip_keeps_tracks_with_equal_names_and_unusual_octaves():
    score = make_band_song(1, length=6)
    first, *others = (replace(track, name="Part") for track in score.tracks)
    first = replace(first, tuning=tuple(pitch + 12 for pitch in first.tuning))
    score = replace(score, tracks=(first, *others))
    imported = registry.loads(registry.dumps(score, "tab").data)
    assert list_onsets(imported) == list_onsets(score)


def test_legend_names_the_drums_in_use():
    text = registry.dumps(registry.loads("HH|x---o---|\nBD|o-------|\n"), "tab").data.decode()
    assert "HH x hi-hat closed   HH o hi-hat open   BD o kick" in text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n\n", "empty"),
        ("| a | b |\n|---|---|\n| 1 | 2 |\n", "no tab staff"),
        (build_staff("--------"), "no notes"),
        (SONG[:-12], "cut short in the staff at line 21"),
        ("e|" + "-0" * 3000, "5,000 characters in a line"),
        ("-\n" * 100_001, "100,000 lines"),
        ("-" * 2**22 + "-", "4 MB of text tab"),
    ],
    ids=["blank", "table", "no notes", "cut", "long line", "many lines", "size"],
)
def test_error_names_cause(text, message):
    with pytest.raises(TabError, match=message):
        registry.loads(text)


@pytest.mark.parametrize(
    "data", [SONG.encode(), registry.dumps(make_band_song(1, length=3), "tab").data], ids=["typed", "exported"]
)
def test_mutated_text_gives_full_bars_or_tab_error(data):
    read_count = 0
    for seed in range(150):
        try:
            score = registry.loads(mutate_bytes(data, seed))
        except TabError:
            continue
        validate_score(score)
        for track in score.tracks:
            assert [bar.ticks for bar in track.bars] == [score.bar_ticks(index) for index in range(len(score.bars))]
        read_count += 1
    assert read_count > 75
