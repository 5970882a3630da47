"""PDF and WAV output."""

import io
import wave

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl.score import QUARTER, Bar, Beat, Credits, Duration, Metre, Note, TempoChange, replace
from gtr_ctrl.score.bend_curves import build_bend_curve
from gtr_ctrl.studio.assets import has_vendor_assets
from gtr_ctrl.utils import extras
from tests.support.builders import make_band_song, make_bar, make_quarter_notes, make_song, make_track

pdfium = pytest.importorskip("pypdfium2")
needs_soundfont = pytest.mark.skipif(not has_vendor_assets(), reason="the SoundFont is installed with npm")


def read_pdf_pages(score):
    return [page.get_textpage().get_text_range() for page in pdfium.PdfDocument(gtr_ctrl.dumps(score, "pdf").data)]


def render_audio(score):
    """Return the left channel and the sample rate."""
    with wave.open(io.BytesIO(gtr_ctrl.dumps(score, "wav").data)) as reader:
        return np.frombuffer(reader.readframes(reader.getnframes()), np.int16)[::2], reader.getframerate()


def make_whole_note(note):
    return make_song(make_track(make_bar(Beat(Duration(1), (note,))), program=73))  # a flute has a strong fundamental


def measure_frequency(samples, sample_rate):
    return np.abs(np.fft.rfft(samples)).argmax() * sample_rate / len(samples)


def test_pdf_keeps_user_text_and_frets():
    title = 'Кино <b> & #panic("x") $'
    score = make_song(make_track(make_quarter_notes(11, 13, 17, 19)), credits=Credits(title))
    (text,) = read_pdf_pages(score)
    assert title in text
    assert "11131719" in "".join(text.split())


def test_pdf_continues_on_further_pages():
    pages = read_pdf_pages(make_band_song(1, 40))
    assert len(pages) > 1
    assert f"{len(pages)} / {len(pages)}" in pages[-1]
    assert "hammer-on" in pages[-1]


@pytest.mark.parametrize(("metre", "expected_sizes"), [(Metre(3, 4), [2, 2, 2]), (Metre(6, 8), [3, 3])])
def test_beams_follow_the_pulse(metre, expected_sizes):
    from gtr_ctrl.formats.pdf.rhythm import PositionedBeat, group_by_beam

    eighths = [PositionedBeat(Beat(Duration(8), (Note(1, 0),)), index * QUARTER // 2, 0) for index in range(6)]
    assert [len(group) for group in group_by_beam(eighths, metre)] == expected_sizes


@needs_soundfont
@pytest.mark.parametrize(("bend", "expected_hertz"), [(None, 440), (build_bend_curve("prebend", 200), 493.9)])
def test_wav_plays_the_pitch(bend, expected_hertz):
    samples, sample_rate = render_audio(make_whole_note(Note(1, 5, bend=bend)))
    assert measure_frequency(samples[sample_rate // 2 : sample_rate], sample_rate) == pytest.approx(
        expected_hertz, 0.01
    )


@needs_soundfont
def test_wav_plays_repeats_and_decays_without_clipping():
    samples, sample_rate = render_audio(replace(make_whole_note(Note(1, 5)), bars=(Bar(repeat_plays=2),)))
    assert len(samples) / sample_rate == pytest.approx(4 + 2, abs=0.05)
    assert 10_000 < np.abs(samples).max() <= 29_000
    assert np.abs(samples[-sample_rate // 10 :]).max() < 300


def test_wav_refuses_a_song_above_the_duration_limit():
    score = replace(make_whole_note(Note(1, 5)), bars=(Bar(repeat_plays=250),), tempo=TempoChange(30.0))
    with pytest.raises(gtr_ctrl.TabError, match="33 minutes"):
        gtr_ctrl.dumps(score, "wav")


@pytest.mark.parametrize("content", [None, b"RIFF", b"not a SoundFont"])
def test_wav_reports_an_unusable_soundfont(content, tmp_path, monkeypatch):
    if content:
        (tmp_path / "font.sf2").write_bytes(content)
    monkeypatch.setenv("GTR_CTRL_SOUNDFONT", str(tmp_path / "font.sf2"))
    with pytest.raises(gtr_ctrl.GtrCtrlError, match=r"font\.sf2"):
        gtr_ctrl.dumps(make_whole_note(Note(1, 5)), "wav")


def test_missing_extra_is_reported_before_generating(run_cli, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    run_cli("generate", "--bars", 2000, "-o", "song.pdf").assert_error(2, "typst", ".[render]")
