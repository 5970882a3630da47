"""Syllables keep their notes in a Guitar Pro 5 file, which stores only lines of text."""

import pytest

import gtr_ctrl
from gtr_ctrl.score import Lyrics, Note, TrackBar, replace
from tests.support.builders import make_bar, make_beat, make_quarter_notes, make_song, make_track

RIFF = make_quarter_notes(0, 0, 3, 5)


def make_sung_beat(*line_syllables, tie=False):
    xml = "".join(f"<Line><![CDATA[{syllable}]]></Line>" for syllable in line_syllables)
    return make_beat(4, Note(6, 0, tie=tie), kept=(f"<Lyrics>{xml}</Lyrics>",))


def make_sung_bar(*syllables):
    return make_bar(*map(make_sung_beat, syllables))


@pytest.fixture
def convert(tmp_path):
    """Save a Score as a.gp and convert that to a.gp5. Returns the GP5 lyrics and the remarks about syllables."""

    def convert_score(score):
        gtr_ctrl.save(score, tmp_path / "a.gp")
        left_out = gtr_ctrl.save(gtr_ctrl.load(tmp_path / "a.gp"), tmp_path / "a.gp5")
        return gtr_ctrl.load(tmp_path / "a.gp5").lyrics, [remark for remark in left_out if "syllables" in remark]

    return convert_score


@pytest.mark.parametrize("lyrics", [None, Lyrics(2, ((1, "[Verse]\nHel-lo my+own\nfriend of mine"), (1, "oh")))])
def test_syllables_on_beats_keep_their_notes_in_alphatab(lyrics, convert, alphatab, tmp_path):
    second_verse = make_bar(*[make_sung_beat("", "")] * 3, make_sung_beat("", "oh"))
    bars = RIFF, make_sung_bar("", "Hel-", "", ""), make_sung_bar("lo", "my own", "", "friend"), second_verse
    _, remarks = convert(make_song(make_track(*[RIFF] * 4), make_track(*bars), lyrics=lyrics))
    expected = [(1, 0, 1, 960, "Hel-"), (1, 0, 2, 0, "lo"), (1, 0, 2, 960, "my own"), (1, 0, 2, 2880, "friend")]
    assert alphatab.read(tmp_path / "a.gp").syllables == [*expected, (1, 1, 3, 2880, "oh")]
    assert alphatab.read(tmp_path / "a.gp5").syllables == [*expected, (1, 1, 3, 2880, "oh")]
    assert remarks == []


def test_rebuilt_line_keeps_comments_line_breaks_and_unplaced_words(convert):
    track = make_track(RIFF, make_sung_bar("a", "", "b", "c"))
    lyrics, _ = convert(make_song(track, lyrics=Lyrics(1, ((1, "[Verse]\na b\nc d"),))))
    assert lyrics.lines[0] == (2, "[Verse]a  b\r\nc [d]")


def test_separators_within_a_syllable_do_not_shift_later_ones(convert, alphatab, tmp_path):
    convert(make_song(make_track(make_sung_bar("x-ray", "[oh", "-", "sun-"))))
    syllables = alphatab.read(tmp_path / "a.gp5").syllables
    assert [row[3:] for row in syllables] == [
        (0, "x ray"),
        (960, "(oh"),
        (2880, "sun-"),
    ]


def test_syllable_on_a_tied_note_is_joined_and_reported(convert):
    bar = make_bar(make_sung_beat("a"), make_sung_beat("b", tie=True), make_sung_beat("c"), make_sung_beat("d"))
    lyrics, (reader_remark, moved_remark) = convert(make_song(make_track(bar)))
    assert lyrics.lines[0] == (1, "a+b c d")
    assert "alphaTab" in reader_remark and "joined" in moved_remark


def test_tied_note_takes_no_space_in_the_line(convert):
    bar = make_bar(make_sung_beat("a"), make_sung_beat("", tie=True), make_sung_beat("b"), make_sung_beat("c"))
    lyrics, (remark,) = convert(make_song(make_track(bar), lyrics=Lyrics(1, ((1, "a  b c"),))))
    assert lyrics.lines[0] == (1, "a b c")
    assert "alphaTab" in remark


def test_edited_text_takes_precedence_over_syllables_on_beats(convert):
    lyrics, remarks = convert(make_song(make_track(make_sung_bar(*"abcd")), lyrics=Lyrics(1, ((1, "x y"),))))
    assert (lyrics.lines[0], remarks) == ((1, "x y"), ["syllables placed on beats"])


def test_syllables_of_a_second_track_are_reported(convert):
    lyrics, remarks = convert(make_song(make_track(make_sung_bar(*"abcd")), make_track(make_sung_bar(*"efgh"))))
    assert (lyrics.track, lyrics.lines[0], remarks) == (1, (1, "a b c d"), ["syllables placed on beats"])


@pytest.mark.parametrize(
    "middle_bar",
    [replace(RIFF, simile="one"), TrackBar(((make_beat(1),), *RIFF.voices, *RIFF.voices))],
    ids=["simile", "third voice"],
)
def test_notes_that_conversion_adds_to_the_first_voice_take_no_syllables(middle_bar, convert, alphatab, tmp_path):
    convert(make_song(make_track(RIFF, middle_bar, RIFF), lyrics=Lyrics(1, ((1, "a b c d e"),))))
    syllables = alphatab.read(tmp_path / "a.gp5").syllables
    assert syllables == alphatab.read(tmp_path / "a.gp").syllables
    assert syllables[-1] == (0, 0, 2, 0, "e")
