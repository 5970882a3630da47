"""DadaGP decoding, driven by fixed logits."""

import numpy as np
import pytest

import gtr_ctrl
from gtr_ctrl.generation.dadagp_sequence import DadaGPSequence
from gtr_ctrl.generation.request import GenerationRequest, TrackSpec
from gtr_ctrl.models.config import DADAGP, ModelConfig, NetworkConfig
from gtr_ctrl.tokenization import dadagp


def decode_one_bar(instrument, logit_by_token):
    config = ModelConfig(NetworkConfig(1, 64, 1, 64, memory_length=64), (), tokenizer_id=DADAGP, variant=dadagp.INST)
    logits = np.full(dadagp.VOCAB_SIZE, -80, np.float32)
    logits[[dadagp.TOKEN_IDS[token] for token in logit_by_token]] = [*logit_by_token.values()]
    sequence = DadaGPSequence(config, GenerationRequest(None, (TrackSpec(instrument),), 1), 0, lambda: None)
    sequence.start()
    while not sequence.is_finished:
        sequence.advance(logits)
    return sequence


def test_a_model_that_only_strikes_drums_gives_a_take_that_gp5_holds():
    sequence = decode_one_bar("drums", {f"drums:note:{number}": 0 for number in range(35, 60)} | {"wait:960": -20})
    (track,) = gtr_ctrl.loads(gtr_ctrl.dumps(sequence.to_score(), "gp5").data).tracks
    assert max(len(beat.notes) for beat in track.distinct_beats) == 7


@pytest.mark.parametrize(
    ("logit_by_token", "expected_tokens"),
    [
        ({"bass:note:s3:f5": -20, "bass:note:s3:f7": -30}, []),
        ({"bass:note:s3:f5": -20, "nfx:ghost_note": 0}, ["nfx:ghost_note"]),
        (
            {"bass:note:s3:f5": -20, "nfx:bend:type1": -10, "param:val4:vib0": 0},
            ["nfx:bend:type1", *["param:val4:vib0"] * 32],
        ),
    ],
)
def test_a_model_cannot_repeat_a_token_without_end(logit_by_token, expected_tokens):
    sequence = decode_one_bar("bass", logit_by_token | {"wait:960": -40})
    tokens = [dadagp.TOKENS[token] for (token,) in sequence.window.rows]
    assert tokens[tokens.index("new_measure") + 1 : -1] == ["bass:note:s3:f5", *expected_tokens, "wait:960"] * 16
