"""Downloads, audio and print, also while other requests run."""

import wave

import numpy as np
import pytest
from playwright.sync_api import expect

import gtr_ctrl
from tests.support.builders import list_onsets, make_band_song, make_bar, make_beat, make_song, make_track
from tests.support.studio_page import BROWSER_NAME

pytestmark = pytest.mark.skipif(BROWSER_NAME != "chromium", reason="Playwright reports no downloads from Firefox")


def start_download(tab, label):
    tab.get_button("Download").click()
    tab.page.locator("#download-menu").get_by_role("button", name=label).click()


def test_no_request_cancels_another(laptop, tmp_path):
    page = laptop.page
    song = make_band_song(1, 2)
    laptop.open_song(song, "Riff")
    laptop.fill_form("Continue", Bars=1, Takes=1)
    with laptop.hold_request("takes"):
        page.click("#submit-button")
        with page.expect_download() as download:
            start_download(laptop, "Guitar Pro 5")
        laptop.drop_file("notes.gp5", b"not a tab")
        expect(page.get_by_role("alert")).to_contain_text("Cannot open notes.gp5")
    laptop.wait_for_tasks()
    assert download.value.suggested_filename == "Riff.gp5"
    download.value.save_as(tmp_path / "Riff.gp5")
    assert list_onsets(gtr_ctrl.load(tmp_path / "Riff.gp5")) == list_onsets(song)
    assert len(laptop.load_shown_score().bars) == 3


def test_audio_rings_out_and_a_print_has_a_title(laptop, tmp_path):
    page = laptop.page
    chord = make_beat(4, (6, 0), (5, 2), (4, 2))
    laptop.open_song(make_song(make_track(make_bar(chord, chord, chord, chord))), "Untitled riff")
    laptop.wait_until_drawn()
    page.evaluate("window.print = () => dispatchEvent(new Event('beforeprint')); null")
    start_download(laptop, "Print")
    page.emulate_media(media="print")
    expect(page.get_by_role("heading")).to_contain_text(["Untitled riff"])
    expect(page.locator("#print-output svg").first).to_be_visible()
    expect(page.locator("#transport")).to_be_hidden()
    page.emulate_media(media="screen")

    with page.expect_download() as download, laptop.hold_request("versions/*/score"):
        start_download(laptop, "Audio")
        laptop.fill_form("Continue", Bars=1, Takes=1)
        page.click("#submit-button")
        expect(laptop.get_button("Keep")).to_be_enabled()
    download.value.save_as(tmp_path / "riff.wav")
    with wave.open(str(tmp_path / "riff.wav")) as sound:
        amplitudes = np.abs(np.frombuffer(sound.readframes(sound.getnframes()), "<i2").astype(int))
        assert 2 < sound.getnframes() / sound.getframerate() < 8
    assert amplitudes.max() > 1000
    assert amplitudes[-400:].max() < amplitudes.max() / 100
