"""The staff lines that previews show."""

from gtr_ctrl.formats.text_tab.writer import render_staff_lines
from tests.support.builders import make_bar, make_beat, make_quarter_notes, make_song, make_track


def test_render_staff_lines_returns_only_the_selected_strings_and_bars():
    annotated = make_bar(make_beat(2, (1, 12), text="Solo |"), make_beat(2, (6, 3)))
    open_strings = make_quarter_notes(0, 0, 0, 0)
    score = make_song(make_track(open_strings, open_strings), make_track(open_strings, annotated))
    assert render_staff_lines(score, 1, range(1, 2)) == [
        "e|-12--------------|",
        "B|-----------------|",
        "G|-----------------|",
        "D|-----------------|",
        "A|-----------------|",
        "E|---------3-------|",
    ]


def test_render_staff_lines_does_not_wrap():
    score = make_song(make_track(*[make_quarter_notes(0, 0, 0, 0)] * 20))
    assert [line.count("|") for line in render_staff_lines(score, 0, range(20))] == [21] * 6
