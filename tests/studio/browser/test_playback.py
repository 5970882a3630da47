"""The player, the mixer and streaming. tests/studio/sequencer.mjs checks the samples themselves."""

import pytest

from gtr_ctrl.score import TempoChange, replace
from tests.support.builders import make_band_song, make_song
from tests.support.studio_audio import tap_audio, wait_until
from tests.support.studio_page import BROWSER_NAME

expect = pytest.importorskip("playwright.sync_api").expect

SONG = replace(make_band_song(1, length=4), tempo=TempoChange(480))
RECORD_STATUSES = """() => {
    window.statuses = [];
    player.events.addEventListener("statuschange", () => statuses.push(player.status));
}"""


def select_bars(studio, first, last):
    script = "async selection => (await import('./core/store.js')).setState({selection})"
    studio.page.evaluate(script, {"first": first, "last": last, "tracks": []})


def assert_loops(studio, first, last):
    studio.page.evaluate(RECORD_STATUSES)
    wait_until(studio, "statuses.some((status, index) => status.bar < statuses[index - 1]?.bar)")
    assert {status["bar"] for status in studio.page.evaluate("statuses")} == set(range(first, last + 1))


def test_settings_survive_another_take_and_a_reload(laptop):
    tap_audio(laptop)
    laptop.open_song(SONG)
    select_bars(laptop, 1, 4)  # the highlights give the bars' positions
    start, end = (laptop.page.locator(f".selected[data-bar='{bar}']").first.bounding_box() for bar in (2, 3))
    submit_label = laptop.page.inner_text("#submit-button")
    laptop.page.mouse.move(start["x"] + 30, start["y"] + 30)
    laptop.page.mouse.down()
    laptop.page.mouse.move(end["x"] + 30, end["y"] + 30, steps=2)
    laptop.page.mouse.up()
    assert laptop.page.inner_text("#submit-button") == submit_label
    laptop.get_button("Loop").click()
    laptop.page.keyboard.press("Space")  # after a click, it does not press the focused button
    wait_until(laptop, "isAudible()")
    for name in ("Guitar", "Bass", "Drums"):
        laptop.get_button(f"Mute {name}").click()
    wait_until(laptop, "!isAudible()")
    laptop.get_button("Solo Drums").click()
    wait_until(laptop, "isAudible()")
    laptop.page.get_by_label("Speed").select_option("200%")

    def assert_settings():
        for name in ("Mute Guitar", "Solo Drums", "Loop"):
            expect(laptop.get_button(name)).to_have_attribute("aria-pressed", "true")
        wait_until(laptop, "player.status.isPlaying && player.status.totalSeconds === 1")
        assert_loops(laptop, 2, 3)

    laptop.make_takes("Rewrite", Takes=2)
    laptop.page.get_by_role("button", name="Take 2").first.click()
    assert_settings()
    laptop.reload()
    laptop.get_button("Play").click()
    assert_settings()
    laptop.get_button("Solo Drums").click()
    wait_until(laptop, "!isAudible()")


def test_play_without_a_server_gives_a_message_and_then_sound(laptop):
    tap_audio(laptop)
    laptop.page.route("**/versions/*/score", lambda route: route.abort())
    laptop.open_song(SONG)
    laptop.get_button("Play").click()
    notice = laptop.page.get_by_text("Playback starts once the studio runs again")
    expect(notice).to_be_visible()
    laptop.page.unroute("**/versions/*/score")
    wait_until(laptop, "isAudible()")
    expect(notice).to_be_hidden()
    expect(laptop.get_button("Play")).to_be_visible()  # the song has ended

    laptop.page.context.set_offline(True)  # a song that is loaded needs no server
    wait_until(laptop, "!isAudible()")
    laptop.get_button("Play").click()
    wait_until(laptop, "isAudible()")


def test_a_take_plays_while_it_is_written_and_does_not_restart(laptop):
    tap_audio(laptop)
    # The page gets the job's final event only once `releaseTakes` is called.
    laptop.page.add_init_script("""
        const { promise, resolve } = Promise.withResolvers();
        window.releaseTakes = resolve;
        const fetchResponse = fetch;
        window.fetch = async (url, options) => {
          const response = await fetchResponse(url, options);
          if (!String(url).endsWith("/takes")) return response;
          const lines = (await response.text()).split(/(?<=\\n)/);
          async function start(controller) {
            for (const line of lines) {
              if (JSON.parse(line).type === "done") await promise;
              controller.enqueue(new TextEncoder().encode(line));
            }
            controller.close();
          }
          return new Response(new ReadableStream({ start }));
        };
    """)
    laptop.open_url()
    wait_until(laptop, "true")
    laptop.page.evaluate(RECORD_STATUSES)
    laptop.fill_form("New", Bars=4, Takes=1, Tempo=240, Time="4/4", Seed=1)
    laptop.page.click("#submit-button")
    wait_until(laptop, "isAudible()")
    wait_until(laptop, "player.status.bar === 2")
    assert laptop.read_state("shown")["version"] is None
    laptop.page.evaluate("releaseTakes()")
    wait_until(laptop, "player.status.bar === 3")
    statuses = laptop.page.evaluate("statuses")
    playing = statuses[next(index for index, status in enumerate(statuses) if status["isPlaying"]) :]
    seconds = [status["seconds"] for status in playing]
    assert all(status["isPlaying"] for status in playing) and seconds == sorted(seconds)
    assert playing[-1]["totalSeconds"] == 4


@pytest.mark.skipif(BROWSER_NAME != "chromium", reason="a swipe needs Chromium")
def test_on_a_phone_every_button_is_reachable_and_a_swipe_keeps_the_loop(phone):
    guitar, bass, drums = make_band_song(1, length=24).tracks
    guitars = [replace(guitar, name=f"Distorted rhythm guitar with a very long name {number}") for number in (1, 2, 3)]
    tap_audio(phone)
    phone.open_song(make_song(*guitars, bass, drums, tempo=TempoChange(960)))
    phone.show_view("Tracks")
    expect(phone.page.locator("#mixer button")).to_have_count(15)
    for button in phone.page.locator("#mixer button, #transport :is(button, select)").all():
        expect(button).to_be_in_viewport(ratio=1)
        assert min(button.bounding_box()["width"], button.bounding_box()["height"]) >= 40
    phone.get_button("Show only Bass").tap()
    assert phone.read_state("view")["hiddenTracks"] == [1, 2, 3, 5]
    phone.get_button("Show only Bass").tap()
    assert phone.read_state("view")["hiddenTracks"] == []

    phone.show_view("Score")
    select_bars(phone, 1, 2)
    phone.get_button("Loop").tap()
    phone.get_button("Play").tap()
    phone.drag_touch((200, 600), (200, 300))
    assert_loops(phone, 1, 2)
