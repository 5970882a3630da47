"""A take's context window after resampling, driven by random logits."""

import numpy as np

from gtr_ctrl.generation.compact_sequence import CompactSequence
from gtr_ctrl.generation.request import GenerationRequest, MusicalControls, TrackSpec
from gtr_ctrl.models.config import ModelConfig, NetworkConfig
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import EncodedBar
from gtr_ctrl.tokenization.compact.vocabulary import VOCAB_SIZE

CONTEXT_LENGTH = 256


def test_discarded_attempts_leave_no_trace_in_the_window():
    controls = MusicalControls(variation=0)
    request = GenerationRequest(None, (TrackSpec("bass"), TrackSpec("drums")), 8, musical_controls=controls)
    sequence = CompactSequence(ModelConfig(NetworkConfig(1, 64, 1, CONTEXT_LENGTH), ()), request, 0, lambda: None)
    rng = np.random.default_rng(0)
    sequence.start()
    while not sequence.is_finished:
        sequence.advance(rng.standard_normal(VOCAB_SIZE, np.float32))

    expected = ContextWindow(sequence.header, controls.build_conditioning(0))
    for bar in sequence.bars:
        if expected.is_full(CONTEXT_LENGTH):
            expected = expected.slide(CONTEXT_LENGTH)
        expected.append_bar(EncodedBar.from_parsed_bar(bar.parsed_bar), bar.conditioning)
    assert len(expected.bar_start_indices) < len(sequence.bars), "the window did not slide"
    assert sequence.sampled_token_count > 5 * CONTEXT_LENGTH, "no phrase was resampled"
    assert sequence.window.rows == expected.rows
    assert sequence.window.allowed_tokens == expected.allowed_tokens
