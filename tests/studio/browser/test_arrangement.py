"""The arrangement view."""

import pytest

from gtr_ctrl.score import Bar, Marker, replace
from tests.support.builders import list_onsets, make_band_song

expect = pytest.importorskip("playwright.sync_api").expect

SONG = replace(
    make_band_song(2, length=4), bars=(Bar(marker=Marker("Verse")), Bar(), Bar(marker=Marker("<b>Chorus")), Bar())
)


def open_arrangement(studio):
    studio.open_song(SONG)
    studio.wait_until_drawn()  # until then the grid may move down, under a drag
    studio.show_view("Arrangement")
    studio.page.get_by_label("Takes of the cells").select_option("1")


def get_cell(studio, name):
    return studio.page.get_by_role("gridcell", name=name)


def list_selected_cells(studio):
    return studio.page.locator("[role=gridcell][aria-selected=true]").evaluate_all("all => all.map(c => c.ariaLabel)")


def run_action(studio, *button_names):
    """Return the take, once the grid shows it."""
    for name in button_names:
        studio.get_button(name).click()
    studio.wait_for_tasks()
    expect(studio.get_button("Regenerate all unlocked")).to_be_enabled()
    return studio.load_shown_score()


def find_changed_cells(before, after):
    """Return (section number, track number) pairs."""
    return {(bar // 2 + 1, track + 1) for track, bar, *_ in set(list_onsets(before)) ^ set(list_onsets(after))}


def test_a_cell_of_a_take_can_be_locked_while_the_rest_is_regenerated(laptop):
    open_arrangement(laptop)
    get_cell(laptop, "Verse, Guitar").drag_to(get_cell(laptop, "Chorus, Bass"))
    get_cell(laptop, "Verse, Guitar").click(modifiers=["Control"])
    assert list_selected_cells(laptop) == ["<b>Chorus, Guitar", "Verse, Bass", "<b>Chorus, Bass"]

    get_cell(laptop, "Chorus, Bass").click()
    laptop.page.locator("#selection-label button").click()
    assert list_selected_cells(laptop) == []
    get_cell(laptop, "Chorus, Bass").click()
    assert laptop.read_state("selection") == {"first": 3, "last": 4, "tracks": [2]}
    chords = laptop.page.locator("#arrangement").get_by_label("Chords")
    chords.fill("X7")
    laptop.get_button("Regenerate 1 cell").click()
    expect(laptop.page.locator("#arrangement").get_by_role("alert")).to_contain_text("X7")
    chords.fill("F G")
    laptop.page.get_by_label("Rhythm", exact=True).select_option("eighths")
    first_take = run_action(laptop, "Regenerate 1 cell")
    assert find_changed_cells(SONG, first_take) == {(2, 2)}
    bass_onsets = [(tick, pitch % 12) for track, bar, tick, pitch in list_onsets(first_take) if track == 1 and bar >= 2]
    assert [pitch for tick, pitch in bass_onsets if tick == 0] == [5, 7] and len(bass_onsets) >= 14

    get_cell(laptop, "Chorus, Bass").press("l")
    for key in ("Home", "ArrowDown", "Shift+ArrowRight", "l"):
        laptop.page.keyboard.press(key)
    assert list_selected_cells(laptop) == ["Verse, Drums, locked", "<b>Chorus, Drums, locked"]
    laptop.reload()
    laptop.show_view("Arrangement")
    expect(get_cell(laptop, "Chorus, Bass, locked, F G · eighths")).to_be_visible()
    second_take = run_action(laptop, "Regenerate all unlocked")
    assert find_changed_cells(first_take, second_take) == {(1, 1), (1, 2), (2, 1)}


def test_cells_are_tapped_and_transformed_on_a_phone(phone):
    open_arrangement(phone)
    phone.page.get_by_role("columnheader", name="Verse").tap()
    get_cell(phone, "Verse, Drums").tap()
    get_cell(phone, "Verse, Bass").tap()
    assert list_selected_cells(phone) == ["Verse, Guitar"]
    for control in phone.page.locator(".inspector :is(button, select, input):visible").all():
        expect(control).to_be_in_viewport(ratio=1)

    run_action(phone, "Transpose", "Up 5 semitones")
    previous = run_action(phone, "Transpose", "Up 2 semitones")  # the same cells again, so from the original
    assert list_onsets(previous) == [
        (track, bar, tick, pitch + 2 * (track == 0 and bar < 2)) for track, bar, tick, pitch in list_onsets(SONG)
    ]
    for button_names in (("Vary", "A lot"), ("Simplify", "Much easier")):
        current = run_action(phone, *button_names)
        assert find_changed_cells(previous, current) == {(1, 1)}
        previous = current
    run_action(phone, "Harmonise", "In sixths")
    expect(get_cell(phone, "Chorus, Harmony (sixths), empty")).to_be_visible()
