import hashlib
import math

import numpy as np
import pytest

from gtr_ctrl.score.harmony import Chord, Key
from gtr_ctrl.tokenization import likelihood
from gtr_ctrl.tokenization.compact import features, vocabulary
from gtr_ctrl.tokenization.compact.conditioning import LOOP, BarConditioning
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder, decode_score
from gtr_ctrl.tokenization.compact.tokenizer import CompactTokenizer
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_IDS, TOKEN_TYPES, VOCAB_SIZE
from tests.support.builders import list_onsets, make_band_song, make_bar, make_quarter_notes, make_song, make_track

CONDITIONING = BarConditioning(0, Key(4, "dorian"), (Chord(9, "7", 1),), 3, 0, 2, 4, "solo", LOOP, 3)


def encode_window(score):
    excerpt = ExcerptEncoder(score)
    window = ContextWindow(excerpt.header)
    for bar in excerpt:
        window.append_bar(bar)
    return window


def test_window_encodes_repeats_as_references_and_omits_silence():
    riff, other = make_quarter_notes(0, 3, 5, 0), make_quarter_notes(1, 1, 1, 1)
    window = encode_window(make_song(make_track(riff, other, riff), make_track(riff, make_bar(), make_bar())))
    body = [TOKEN_TYPES[row[0]] for row in window.rows[window.bar_start_indices[0] :]]
    tokens = ["duration", "note"] * 4
    assert body == ["bar", "track", *tokens, "track", "copy", "bar", "track", *tokens, "bar", "track", "ago", "bar"]


def test_grammar_rejects_a_duration_longer_than_the_bar():
    window = ContextWindow(ExcerptEncoder(make_song(make_track(make_quarter_notes(0, 0, 0, 0)))).header)
    dotted_whole = next(
        token for duration, token in TOKEN_IDS["duration"].items() if (duration.value, duration.dots) == (1, 1)
    )
    window.append_token(TOKEN_IDS["track"][0])
    with pytest.raises(ValueError, match="does not allow"):
        window.append_token(dotted_whole)


def test_slide_keeps_the_header_and_references_to_evicted_bars():
    score = make_band_song(1, length=40)
    full_window = encode_window(score)
    window = full_window.slide(context_length=128)
    header_length = full_window.bar_start_indices[0]
    assert header_length < len(window.rows) <= 0.6 * 128
    assert window.rows == full_window.rows[:header_length] + full_window.rows[header_length - len(window.rows) :]
    assert [TOKEN_TYPES[window.rows[row][0]] for row in window.bar_start_indices] == ["bar"] * len(
        window.bar_start_indices
    )
    size = len(window.rows)
    window.append_bar(ExcerptEncoder(score).encode_bar(20))
    assert [TOKEN_TYPES[row[0]] for row in window.rows[size:]] == ["track", "ago"] * 3 + ["bar"]
    assert list_onsets(decode_score(full_window.grammar.header, window.grammar.bars[:40])) == list_onsets(score)


def test_append_tokens_matches_append_token():
    window = encode_window(make_band_song(2))
    replayed = ContextWindow()
    for row in window.rows[1:]:
        replayed.append_token(row[0])
    assert (replayed.rows, replayed.allowed_tokens) == (window.rows, window.allowed_tokens)


def test_append_tokens_stops_at_an_illegal_token_and_remains_usable():
    excerpt = ExcerptEncoder(make_song(make_track(make_quarter_notes(0, 1, 2, 3))))
    (tokens,) = excerpt.encode_bar(0).track_bars
    window = ContextWindow(excerpt.header)
    window.append_token(TOKEN_IDS["track"][0])
    with pytest.raises(ValueError, match="does not allow drum"):
        window.append_track_body((*tokens[:3], TOKEN_IDS["drum"][36], *tokens[3:]))
    window.append_track_body(tokens[3:])
    assert tuple(row[0] for row in window.rows[-len(tokens) :]) == tokens


def test_skip_bar_matches_appending_and_sliding():
    excerpt = ExcerptEncoder(make_band_song(3))
    bars = list(excerpt)
    slid, skipped = ContextWindow(excerpt.header), ContextWindow(excerpt.header)
    for bar in bars[:5]:
        slid.append_bar(bar, CONDITIONING)
        skipped.skip_bar(bar, CONDITIONING)
    slid = slid.slide(0)
    for bar in bars[5:]:
        slid.append_bar(bar, CONDITIONING)
        skipped.append_bar(bar, CONDITIONING)
    assert (skipped.rows, skipped.allowed_tokens) == (slid.rows, slid.allowed_tokens)
    assert skipped.bar_start_indices == slid.bar_start_indices


@pytest.mark.parametrize("discarded_bar_count", [0, 1, 6])
def test_restoring_a_checkpoint_leaves_no_state_from_discarded_tokens(discarded_bar_count):
    excerpt = ExcerptEncoder(make_band_song(3, length=24))
    bars = list(excerpt)
    other_bars = list(ExcerptEncoder(make_band_song(4)))
    expected, window = ContextWindow(excerpt.header), ContextWindow(excerpt.header)
    for bar in bars:
        checkpoint = window.save_checkpoint()
        for discarded_bars in (other_bars, bars[::-1]):
            for discarded_bar in discarded_bars[:discarded_bar_count]:
                window.append_bar(discarded_bar, CONDITIONING._replace(section_bar_index=9))
                window = window.slide(64)
                window.save_checkpoint()
            window.begin_bar(CONDITIONING, bar.timing)
            window.append_token(TOKEN_IDS["track"][0])
            window.append_track_body(discarded_bars[1].track_bars[0][:3])
            window = checkpoint.restore_window()
            assert (window.rows, window.allowed_tokens) == (expected.rows, expected.allowed_tokens)
        for each_window in (expected, window):
            each_window.append_bar(bar, CONDITIONING._replace(section_bar_index=None))
    assert (window.rows, window.bar_start_indices) == (expected.rows, expected.bar_start_indices)
    assert list(window.grammar.known_track_bars) == list(expected.grammar.known_track_bars)
    assert len(window.grammar.bars) == len(bars)


def test_nll_covers_every_token_after_the_header_under_the_grammar_mask():
    score = make_band_song(1, length=60)
    scoring_input = CompactTokenizer().build_scoring_input(score, None, context_length=10_000)
    ((window, first_index),) = scoring_input.windows
    assert first_index == window.bar_start_indices[0]
    assert scoring_input.note_count == 48 * (16 + 4 + 8)
    uniform = likelihood.compute_nll_bits(scoring_input, lambda rows: np.zeros((len(rows), VOCAB_SIZE), np.float32))
    assert uniform == pytest.approx(
        sum(math.log2(allowed.bit_count()) for allowed in window.allowed_tokens[first_index:-1])
    )


def test_vocabulary_and_features_match_stored_models():
    """If this fails, weights that users have trained would be misread: raise vocabulary.VERSION and migrate."""
    tokens = [(kind, str(value)) for kind, value in vocabulary.TOKENS if kind != "spare"]
    definition = (
        tokens,
        list(features.FEATURE_SIZES.values())[: features.BASE_FEATURE_COUNT],
        [row[: features.BASE_FEATURE_COUNT] for row in encode_window(make_band_song(1)).rows],
        tuple(CONDITIONING.to_named_features(-2).values()),
        [tuple(chord.values()) for chord in CONDITIONING.to_chord_features(-2)],
    )
    assert (vocabulary.VERSION, hashlib.sha256(repr(definition).encode()).hexdigest()[:12]) == (1, "5b511f1dc1af")
