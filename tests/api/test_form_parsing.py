"""The syntax of a form, and how a continuation's form refers to the song."""

import pytest

from gtr_ctrl.api.continuation_form import parse_continuation_form
from gtr_ctrl.api.form_parsing import FormDefaults, parse_form, resolve_bar_count
from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.request import HIGH, LOW, TrackDirection, TrackSpec
from gtr_ctrl.score import Bar, Marker
from gtr_ctrl.tokenization.compact.track_controls import TrackControls
from tests.support.builders import make_bar, make_quarter_notes, make_song, make_track

RIFF = make_quarter_notes(0, 0, 3, 5)


def format_sections(sections):
    return " ".join(
        f"{section.name}:{section.bar_count}" + (f"@{section.source_bars.start}" if section.source_bars else "")
        for section in sections
    )


def format_chords(section):
    return " | ".join(" ".join(map(str, chords)) for chords in section.chords)


def make_marked_song(*names):
    """Each name marks two bars. None leaves them unmarked."""
    bars = [bar for name in names for bar in (Bar(marker=name and Marker(name)), Bar())]
    return make_song(make_track(*[RIFF] * len(bars)), bars=bars)


@pytest.mark.parametrize(
    ("form", "expected"),
    [
        ("Intro, verse : 6, pre chorus:2 VERSE", "Intro:4 verse:6 pre-chorus:2 VERSE:6"),
        ("intro-verse-chorus", "intro:4 verse:8 chorus:8"),
        ("intro:2-verse-2-pre-chorus-chorus:6", "intro:2 verse-2:8 pre-chorus:8 chorus:6"),
        ("intro - verse -> chorus \N{EN DASH} outro", "intro:4 verse:8 chorus:8 outro:4"),
        ("A-B-A", "A:8 B:8 A:8"),
        ("main-riff guitar-solo", "main-riff:8 guitar-solo:8"),
        ("verse x2 chorus:4x2 outro \N{MULTIPLICATION SIGN}1", "verse:8 verse:8 chorus:4 chorus:4 outro:4"),
        ("verse (Em C G) x2 chorus(C):2", "verse:9 verse:9 chorus:2"),
        ("verse(twelve-bar)", "verse:12"),
    ],
)
def test_form_spelling_gives_its_sections(form, expected):
    assert format_sections(parse_form(form)) == expected


def test_section_settings_are_told_apart_without_keywords():
    (section,) = parse_form("chorus(Am E7(#9) | bb, low density; hard, no bass and drums, lead:bend, acoustic)")
    assert format_chords(section) == "Am E7#9 | Bb"
    assert (section.density, section.variation, section.difficulty) == (LOW, None, HIGH)
    assert section.tracks == (
        TrackDirection(TrackSpec("bass"), is_resting=True),
        TrackDirection(TrackSpec("drums"), is_resting=True),
        TrackDirection(TrackSpec("guitar", "lead", TrackControls(technique="bend"))),
        TrackDirection(TrackSpec("acoustic")),
    )


def test_repeated_name_inherits_the_settings_of_its_first_occurrence():
    _, second, third = parse_form("verse:4(Em, C, no drums) verse verse(density high)")
    assert (format_chords(second), len(second.tracks), second.density) == ("Em | C", 1, None)
    assert (format_chords(third), third.bar_count, third.density) == ("Em | C", 4, HIGH)


def test_twelve_bar_sets_the_default_lengths_and_follows_the_key():
    form_defaults = FormDefaults.from_options({"chords": "12-bar", "key": "A blues"})
    sections = parse_form("intro verse solo(twelve-bar)", form_defaults)
    assert format_sections(sections) == "intro:4 verse:12 solo:12"
    assert format_chords(sections[-1]).startswith("A7")
    assert resolve_bar_count(None, (), form_defaults) == 12


@pytest.mark.parametrize(
    ("arguments", "fragments"),
    [
        (["--form", "verse(Em C"], ["invalid section", "verse(Em"]),
        (["--form", "verse x0"], ["invalid section"]),
        (["--form", "verse x999999"], ["2000"]),
        (["--form", "verse(Em Cxyz)"], ["in verse", "Cxyz"]),
        (["--form", "verse(loud)"], ["in verse", "'loud'", "no drums"]),
        (["--form", "verse(very density)"], ["low, medium, high"]),
        (["--form", "verse(drums:bend)"], ["bend does not fit drums"]),
        (["--form", "verse(no drums:fill)"], ["rests has no controls"]),
        (["--form", "solo(easy, lead:bend)"], ["bend and", "conflict"]),
        (["--form", "verse(no piano)", "--instruments", "clean,bass"], ["verse names piano", "clean, bass"]),
        (["--form", "verse(no clean)", "--instruments", "clean"], ["every track rests in verse"]),
        (["--key", "F#", "--chords", "Am C G"], ["Am C G are not in F# major", '--key "A minor"']),
    ],
)
def test_invalid_form_is_an_error(run_cli, arguments, fragments):
    run_cli("generate", *arguments).assert_error(2, *fragments)


@pytest.mark.parametrize(
    ("markers", "form", "expected"),
    [
        ((None, None), "verse chorus:6 verse", "verse:4 chorus:6 verse:4@0"),
        (("Verse", None), "verse chorus:6 verse", ":4 chorus:6 verse:4@0"),
        (("Verse 1", "Chorus"), "verse chorus bridge chorus", ":4 bridge:8 chorus:2@2"),
        (("Intro", "Verse", "Refrain"), "verse chorus x2", ":6 verse:2@2 chorus:2@4 chorus:2@4"),
        (("Verse", "Chorus"), "solo outro", ":4 solo:8 outro:4"),
        (("Verse 1", "Verse 2"), "verse2 verse3", ":4 verse2:2@2 verse3:8"),
        ((None, "Chorus"), "verse chorus verse", "verse:4 verse:2@0"),
        (("Verse", "Chorus"), "song chorus song", "song:4 chorus:2@2 song:4@0"),
    ],
)
def test_continuation_form_reuses_marked_sections(markers, form, expected):
    assert format_sections(parse_continuation_form(form, make_marked_song(*markers))) == expected


def test_continuation_repeats_the_song_without_its_trailing_silence():
    song = make_song(make_track(*[RIFF] * 9, make_bar()))
    assert format_sections(parse_continuation_form("verse:10 verse", song)) == "verse:10 verse:9@0"


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ("verse:8 chorus solo", "has 2 bars; omit :8"),
        ("chorus(no bass)", "takes no settings"),
        ("verse chorus", "new bars"),
    ],
)
def test_invalid_continuation_form_is_an_error(form, message):
    with pytest.raises(RequestError, match=message):
        parse_continuation_form(form, make_marked_song("Verse", "Chorus"))
