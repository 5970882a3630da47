"""The score view: legible text, range selection, and a stable scroll position."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from gtr_ctrl.score import Bar, ChordDiagram, Grace, Marker, Note, TempoChange
from tests.support.builders import make_bar, make_beat, make_quarter_notes, make_song, make_track
from tests.support.score_page import find_point, show_song, update_view
from tests.support.studio_page import BROWSER_NAME

LONG_NAME = "Melodía | Gibson Les Paul Custom | Lead"
_LIST_TEXT_BOXES = """(elements) => elements.map((element) => {
    const { left, right, top, bottom } = element.getBoundingClientRect();
    return { text: element.textContent, left, right, top, bottom };
})"""


def overlaps(first, second):
    """A text box includes about 2 px of leading above and below its glyphs."""
    width = min(first["right"], second["right"]) - max(first["left"], second["left"])
    height = min(first["bottom"], second["bottom"]) - max(first["top"], second["top"])
    return width > 0 and height > 4


def test_labels_are_complete_and_do_not_overlap(phone):
    opening = make_bar(
        make_beat(4, Note(6, 0, palm_mute=True), chord=ChordDiagram("F♯m7"), text="with a heavy pick <i>"),
        make_beat(4, Note(3, 9, grace=Grace(7, transition="slide")), chord=ChordDiagram("Bmaj7/F♯"), text="slower"),
        make_beat(2, (3, 5)),
    )
    held = make_bar(make_beat(1, Note(3, 5, tie=True)))  # its ties start in earlier rows
    guitar = make_track(opening, *[held] * 4, name=LONG_NAME)
    bars = [Bar(marker=Marker("Intro, with the whole band")), Bar(tempos=(TempoChange(90),)), *[Bar()] * 3]
    show_song(phone, make_song(guitar, make_track(*[make_quarter_notes(1, 2, 3, 4)] * 5, name="Second"), bars=bars))
    phone.wait_until_drawn()
    boxes = phone.page.locator(".score-row :is(span, text:not(.music-symbol))").evaluate_all(_LIST_TEXT_BOXES)
    box_by_text = {box["text"]: box for box in boxes}
    assert {LONG_NAME, "F♯m7", "P.M.", "♩ = 120", "♩ = 90", "with a heavy pick <i>", "slower"} <= box_by_text.keys()
    assert [(a["text"], b["text"]) for a, b in combinations(boxes, 2) if overlaps(a, b)] == []
    assert all(box["left"] >= 0 and box["right"] <= 390 for box in boxes)
    grace, main = box_by_text["7"], box_by_text["9"]
    assert main["left"] - grace["right"] >= 2
    assert grace["bottom"] - grace["top"] < main["bottom"] - main["top"]

    update_view(phone, hiddenTracks=[1], notation=True)
    expect(phone.page.locator(".track-name").first).to_have_text("Second")
    expect(phone.page.locator(".chord-name")).to_have_text(["F♯m7", "Bmaj7/F♯"], use_inner_text=True)


def test_drag_skips_hidden_tracks_and_comparing_keeps_the_scroll_position(laptop):
    page = laptop.page
    show_song(laptop, make_song(*[make_track(*[make_quarter_notes(1, 2, 3, 4)] * 40)] * 3))
    update_view(laptop, hiddenTracks=[2])
    page.mouse.move(*find_point(laptop, 29, string=3))
    page.mouse.down()
    page.mouse.move(*find_point(laptop, 30, track=3, beat=2), steps=2)
    page.mouse.up()
    assert laptop.read_state("selection") == {"first": 29, "last": 30, "tracks": [1, 3]}
    expect(page.locator(".score-overlay .selected")).to_have_count(4)

    row = page.locator(".score-row[data-bar='29']")
    options = {"bars": "29-30", "tracks": [1, 3], "semitones": 2}
    page.evaluate("async (options) => (await import('./takes/jobs.js')).requestTakes('transpose', options)", options)
    laptop.wait_until_drawn()
    expect(row).to_be_in_viewport()
    expect(page.locator(".score-overlay .generated")).to_have_count(4)
    top = row.bounding_box()["y"]
    page.get_by_role("button", name="Original").click()
    laptop.wait_until_drawn()
    expect(page.locator(".score-overlay .generated")).to_have_count(0)
    assert row.bounding_box()["y"] == pytest.approx(top, abs=2)


@pytest.mark.skipif(BROWSER_NAME != "chromium", reason="touch drags need Chromium")
def test_touch_selects_a_range_and_a_swipe_keeps_it(phone):
    song = make_song(make_track(*[make_bar(make_beat(1, (1, 3)))] * 64))
    show_song(phone, song)
    phone.drag_touch(find_point(phone, 1), find_point(phone, 2))
    assert phone.read_state("selection") == {"first": 1, "last": 2, "tracks": [1]}
    phone.drag_touch(find_point(phone, 5), find_point(phone, 9), hold_ms=600)
    expected = {"first": 5, "last": 9, "tracks": [1]}
    assert phone.read_state("selection") == expected
    handle = phone.page.locator(".selection-handle[data-edge=end]").bounding_box()
    phone.drag_touch((handle["x"] + 20, handle["y"] + 20), find_point(phone, 8))
    expected["last"] = 8
    assert phone.read_state("selection") == expected
    phone.drag_touch((200, 600), (205, 300))
    phone.page.wait_for_function("() => document.getElementById('score-view').scrollTop > 100")
    assert (phone.read_state("selection"), phone.read_state("cursor")) == (expected, None)
