"""The note editor, by keyboard and by touch."""

from playwright.sync_api import expect

from gtr_ctrl import editor
from gtr_ctrl.editor import Position
from gtr_ctrl.score import Duration, Grace, Lyrics, Marker, Metre, Note, replace
from tests.support.builders import make_band_song, make_bar, make_beat, make_quarter_notes, make_song, make_track
from tests.support.score_page import find_point, show_song

_READ_ROW = """async (bar) => {
    const { header, svg, labels, element } = (await import("./score/viewport.js")).findRow(bar);
    const symbols = [...svg.querySelectorAll("g > *")].map((symbol) => symbol.outerHTML).sort();
    return { firstBar: element.dataset.bar, header: header.innerHTML, labels: labels.innerHTML, symbols };
}"""


def get_toolbar_button(studio, name):
    return studio.page.locator("#editor-toolbar").get_by_role("button", name=name, exact=True)


def press_keys(studio, keys):
    for key in keys.split():
        studio.page.keyboard.press(key)


def list_frets(bar):
    return [[(note.string, note.fret) for note in beat.notes] for _, beat in bar.timed_beats()]


def test_typing_a_riff_into_a_blank_song(laptop):
    page = laptop.page
    show_song(laptop, editor.create_song(bars=1))
    page.mouse.click(*find_point(laptop, 1, string=5))
    # No key waits for the response to the previous one, and Undo is in the same queue.
    press_keys(laptop, "1 2 p ArrowRight 7 Control+z ArrowDown 3 h ArrowRight 5 ArrowRight l ArrowRight + r Home")
    song = laptop.load_shown_score()
    assert list(map(list_frets, song.tracks[0].bars)) == [[[(5, 12)], [(6, 3)], [(6, 5)], [(6, 5)]], [[]]]
    beats = song.tracks[0].bars[0].voices[0]
    assert [editor.list_techniques(beat.notes[0]) for beat in beats[:2]] == [["palm_mute"], ["hammer"]]
    assert beats[3].notes[0].tie
    assert editor.get_beat(song, Position(bar=2)).duration == Duration(8)
    expect(page.locator(".score-canvas text", has_text="12")).to_have_count(1)
    expect(page.locator(".editor-status")).to_contain_text("Bar 2 (0.5 of 4 beats)")

    press_keys(laptop, "Control+ArrowLeft")
    expect(page.locator(".wrong-length")).to_have_attribute("data-bar", "2")
    press_keys(laptop, "v")
    expect(page.get_by_text("Vibrato needs a note")).to_be_visible()

    press_keys(laptop, "Control+c Control+Shift+v Shift+T")
    dialog = page.get_by_role("dialog", name="Bar 1")
    dialog.get_by_label("Section").fill("<b>Riff</b>")
    dialog.get_by_label("Time signature").fill("4/5")
    press_keys(laptop, "Enter")
    expect(dialog.get_by_role("alert")).to_contain_text("cannot be '4/5'")
    dialog.get_by_label("Time signature").fill("5/4")
    press_keys(laptop, "Enter")
    expect(page.locator(".section-name")).to_have_text("<b>Riff</b>")
    edited = laptop.load_shown_score()
    assert (edited.bars[0].marker, edited.bars[2].metre) == (Marker("<b>Riff</b>"), Metre(5, 4))
    assert edited.tracks[0].bars[:2] == song.tracks[0].bars[:1] * 2

    press_keys(laptop, "Shift+ArrowRight Shift+ArrowRight Control+Delete")
    assert len(laptop.load_shown_score().bars) == 1
    press_keys(laptop, "Escape ?")
    expect(page.get_by_role("dialog").get_by_text("Palm mute")).to_be_visible()


def read_rows(studio, bar_numbers):
    rows = []
    for bar in bar_numbers:
        find_point(studio, bar)
        rows.append(studio.page.evaluate(_READ_ROW, bar))
    return rows


def test_patched_drawing_equals_that_of_the_whole_file(laptop):
    riff = make_bar(make_beat(2, Note(3, 9, grace=Grace(7))), make_beat(2, Note(3, 5)))
    tied = make_bar(make_beat(2, Note(3, 5, tie=True)), make_beat(2, Note(3, 7, let_ring=True)))
    rest = make_bar(make_beat(1))
    hammer, target = make_bar(make_beat(1, Note(2, 3, hammer=True))), make_bar(make_beat(1, Note(2, 5)))
    sixteenths = make_bar(*(make_beat(16, Note(6, 12)) for _ in range(16)))  # they split a block into rows
    quarters = make_quarter_notes(0, 1, 2, 3)
    song = make_song(
        make_track(riff, tied, riff, riff, tied, rest, hammer, quarters, target, riff),
        make_track(sixteenths, sixteenths, riff, quarters, replace(quarters, simile="one"), *[riff] * 5),
        lyrics=Lyrics(1, ((1, " ".join("abcdefghijklmnopqrstuvwxyz")),)),
    )
    show_song(laptop, song)
    for track, bar, string, keys in (
        (2, 1, 1, "4"),
        (2, 6, 1, "4"),
        (1, 4, 3, "ArrowRight 8"),
        (1, 10, 1, "4 ArrowRight ArrowRight"),  # the appended bar replaces its whole block
        (1, 9, 2, "6"),
        (2, 10, 1, "4 ArrowRight 5 Control+z"),
    ):
        laptop.page.mouse.click(*find_point(laptop, bar, track, string=string))
        press_keys(laptop, keys)
    bar_numbers = range(1, 12, 2)
    patched_rows, edited = read_rows(laptop, bar_numbers), laptop.load_shown_score()
    assert len(edited.bars) == 11
    assert editor.get_beat(edited, Position(2, 1)).notes[0].fret == 4
    show_song(laptop, edited)
    assert patched_rows == read_rows(laptop, bar_numbers)


def test_keypad_edits_frets_and_drums(phone):
    page = phone.page
    show_song(phone, make_band_song(1, 12))
    version_id = phone.read_version_id()
    page.touchscreen.tap(*find_point(phone, 5, track=3))  # at the bottom of the screen, where the keypad opens
    assert phone.read_version_id() == version_id
    page.touchscreen.tap(*find_point(phone, 9, track=2, beat=2, string=4))
    for name in ("2", "1", "Eighth note", "Technique", "Let ring"):
        get_toolbar_button(phone, name).tap()
    expect(get_toolbar_button(phone, "Eighth note")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".score-canvas text", has_text="21")).to_have_count(1)
    expect(page.locator(".editor-cursor")).to_be_in_viewport()
    page.touchscreen.tap(*find_point(phone, 9, track=3, beat=2))
    get_toolbar_button(phone, "Crash High").tap()
    phone.wait_until_drawn()
    expect(get_toolbar_button(phone, "Crash High")).to_be_in_viewport(ratio=1)
    song = phone.load_shown_score()
    beat = editor.get_beat(song, Position(2, 9, 2))
    assert (beat.duration.value, beat.notes[0].fret, beat.notes[0].let_ring) == (8, 21, True)
    assert editor.get_note(song, Position(3, 9, 2, string=49))
