"""The library: its songs, their histories, the ways to add one, and several tabs."""

import gzip
import json
from base64 import b64encode
from pathlib import Path

from playwright.sync_api import expect

import gtr_ctrl
from gtr_ctrl.score import Credits, replace
from tests.support.builders import make_band_song

MARKUP = "<img src=x onerror=alert(1)>"
TEXT_TAB = "\n".join(f"{name}|-{frets}-|" for name, frets in zip("eBGDAE", ["-------"] * 5 + ["0-3-5-7"], strict=True))
STORE_RELEASED_STATE = """async json => {
    const state = JSON.parse(json, (key, value) => key === "file" ? new Blob([Uint8Array.fromBase64(value)]) : value);
    const request = indexedDB.open("gtr-ctrl", 1);
    request.onupgradeneeded = () => request.result.createObjectStore("work").put(state, "state");
    await new Promise(resolve => request.onsuccess = resolve);
}"""


def choose_song_action(tab, song_name, action):
    tab.get_button(f"Menu of {song_name}").click()
    tab.page.locator(".menu:popover-open").get_by_role("button", name=action).click()


def test_songs_are_separate_and_outlive_any_undo(laptop):
    page = laptop.page
    second_id = laptop.import_song(make_band_song(2, 4), "Pair B")
    first_id = laptop.open_song(make_band_song(1, 4), "Pair A")
    original_id = laptop.read_version_id()
    laptop.type_frets("9")
    laptop.open_from_library(second_id)
    kept_id = laptop.type_frets("8")
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Song name")).to_have_value("Pair A")
    for _ in range(3):
        page.keyboard.press("Control+z")
    assert laptop.read_version_id() == original_id
    laptop.type_frets("7")
    laptop.open_from_library(second_id)
    assert laptop.read_version_id() == kept_id

    # Rename, star, duplicate, delete and restore.
    page.get_by_label("Song name").fill(f"Pair {MARKUP}")
    laptop.get_button("Songs").click()
    page.get_by_label("Search your songs").fill("pair")
    names = page.locator("#song-list strong")
    expect(names).to_have_count(2)
    choose_song_action(laptop, f"Pair {MARKUP}", "Rename…")
    page.keyboard.type("Pair Ü\n")
    choose_song_action(laptop, "Pair Ü", "Duplicate")
    laptop.get_button("Star Pair Ü (copy)").click()
    choose_song_action(laptop, "Pair A", "Delete")
    expect(names).to_have_count(2)
    page.get_by_label("Starred").check()
    expect(names).to_have_text(["Pair Ü (copy)"])
    page.get_by_label("Trash").check()
    page.locator("#song-list").get_by_role("button", name="Restore").click()
    expect(names).to_have_count(0)
    assert not laptop.server.request_library(f"/songs/{first_id}")["trashed"]


def test_no_version_depends_on_a_step_limit_or_on_browser_storage(laptop):
    song_id = laptop.open_song(make_band_song(3, 2))
    original_id = laptop.read_version_id()
    song = laptop.server.request_library(f"/songs/{song_id}")
    for index in range(105):
        commands = [{"type": "enter_fret", "digit": index % 2}]
        body = {"base": song["step"], "cursor": {"track": 1, "bar": 1, "beat": 1, "string": 1}, "commands": commands}
        song = laptop.server.request_library(f"/songs/{song_id}/edits", body)["song"]
    laptop.page.evaluate("localStorage.clear(); sessionStorage.clear()")
    laptop.page.reload()
    expect(laptop.page.get_by_role("alert")).to_contain_text("open the one that gtr-ctrl studio printed")
    laptop.open_url(song_id)
    laptop.get_button("History").click()
    steps = laptop.page.locator("#step-list button")
    expect(steps).to_have_count(106)
    steps.last.click()
    assert laptop.read_version_id() == original_id


def test_two_tabs_keep_their_songs_and_never_overwrite_each_other(laptop):
    first_id = laptop.open_song(make_band_song(4, 4), "First")
    laptop.fill_form("Continue", Bars=1, Takes=1)
    other = laptop.open_tab()
    with laptop.hold_request("takes"):
        laptop.page.click("#submit-button")
        second_id = other.open_song(make_band_song(5, 4), "Second")
    laptop.wait_for_tasks()
    assert (laptop.read_state("song")["id"], len(laptop.load_shown_score().bars)) == (first_id, 5)
    assert (other.read_state("song")["id"], len(other.load_shown_score().bars)) == (second_id, 4)

    laptop.open_from_library(second_id)
    other.type_frets("")  # the first key only shows the cursor
    first_edit_id = laptop.type_frets("5")
    second_edit_id = other.type_frets("6")
    expect(other.page.get_by_role("alert")).to_contain_text("another tab")
    assert laptop.read_state("song")["id"] == second_id != other.read_state("song")["id"]
    for tab, expected_id in ((laptop, first_edit_id), (other, second_edit_id)):
        tab.reload()
        assert tab.read_version_id() == expected_id


def test_a_song_starts_from_a_file_from_pasted_text_or_from_blank_bars(laptop):
    page = laptop.page
    laptop.open_url()
    laptop.drop_file("riff.mid", gtr_ctrl.dumps(make_band_song(6, 2), "midi").data)
    expect(page.locator("#song-summary")).to_have_text("2 bars · 3 tracks · 120 bpm")

    greek_song = replace(make_band_song(6, 1), credits=Credits("Τραγούδι"))
    laptop.drop_file("greek.gp5", gtr_ctrl.dumps(greek_song, "gp5", encoding="cp1253").data)
    expect(page.get_by_label("Song name")).to_have_value("greek")
    for encoding in ("cp1251", "cp1253"):
        laptop.get_button("Song menu").click()
        laptop.get_button("Text encoding…").click()
        page.locator("#encoding-dialog select").select_option(encoding)
        laptop.get_button("Read again").click()
        assert laptop.load_shown_score().credits.title == "Τραγούδι".encode("cp1253").decode(encoding)

    limit_mb = laptop.read_state("choices")["limits"]["file_mb"]
    for size_mb in (limit_mb + 4, limit_mb + 24):
        laptop.drop_file(f"{size_mb}.gp5", b"", padding_bytes=size_mb * 2**20)
        expect(page.get_by_role("alert").last).to_have_text(
            f"Cannot open {size_mb}.gp5: it is larger than the limit of {limit_mb} MB."
        )

    laptop.get_button("Songs").click()
    page.get_by_role("button", name="Paste a tab").click()
    page.get_by_label("Text tab").fill("no tab here")
    laptop.get_button("Import").click()
    expect(page.locator("#paste-dialog .form-error")).to_be_visible()
    page.keyboard.press("Escape")
    page.evaluate(
        """text => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            const event = new Event("paste", {bubbles: true, cancelable: true});
            document.body.dispatchEvent(Object.assign(event, {clipboardData}));
        }""",
        TEXT_TAB,
    )
    laptop.get_button("Import").click()
    expect(page.locator("#song-summary")).to_contain_text("1 bar · 1 track")
    assert laptop.load_shown_score().tracks[0].bars[0].note_count == 4

    laptop.get_button("Songs").click()
    page.get_by_role("button", name="Blank song").click()
    page.locator("#blank-dialog").get_by_label("Tempo").press("ControlOrMeta+a")
    page.keyboard.type("90")
    page.locator("#blank-dialog").get_by_role("button", name="Add an instrument").click()
    laptop.get_button("Bass").click()
    laptop.get_button("Create").click()
    expect(page.locator("#song-summary")).to_have_text("8 bars · 2 tracks · 90 bpm")


def test_work_in_the_released_studios_database_moves_to_the_library_once(laptop):
    state_json = gzip.decompress((Path(__file__).parents[2] / "fixtures/format_1/browser_state.json.gz").read_bytes())
    laptop.open_url()
    laptop.page.evaluate(STORE_RELEASED_STATE, state_json.decode())
    laptop.reload()
    expect(laptop.page.locator("#notices")).to_contain_text("now in the library: 3 songs")
    expect(laptop.page.get_by_label("Genre")).to_have_value("rock")
    laptop.reload()
    song_id = laptop.page.locator("#song-list li", has_text="Песня").get_attribute("data-song-id")
    source = laptop.server.request_library(f"/songs/{song_id}/source")
    assert b64encode(source).decode() == json.loads(state_json)["steps"][2]["takes"][0]["song"]["file"]
