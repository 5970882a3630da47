from gtr_ctrl.tokenization.compact.style_prompt import build_style_prompt
from gtr_ctrl.tokenization.compact.tokenizer import CompactTokenizer
from tests.support.builders import make_band_song


def test_prompt_stays_when_the_window_slides_and_is_not_scored():
    prompt = build_style_prompt(make_band_song(1), 0, 256)
    assert len(prompt) == 96
    plain, prompted = (
        CompactTokenizer().build_scoring_input(make_band_song(2), 0, context_length=256, style_prompt=rows).windows
        for rows in ((), prompt)
    )
    assert len(prompted) > 1
    assert all(tuple(window.rows[:96]) == prompt for window, _ in prompted)
    plain_rows, prompted_rows = (
        [row for window, first_index in windows for row in window.rows[first_index:-1]] for windows in (plain, prompted)
    )
    assert prompted_rows == plain_rows
