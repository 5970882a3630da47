"""`top_k`, `top_p`, `min_p` and `guidance` reach the decoders of both tokenizers."""

from types import SimpleNamespace

import pytest

import gtr_ctrl
from gtr_ctrl.generation.dadagp_sequence import DadaGPSequence
from gtr_ctrl.generation.header_decoder import HeaderDecoder
from gtr_ctrl.generation.request import GenerationRequest, TrackSpec
from gtr_ctrl.generation.token_sampling import SamplingOptions, SamplingParams
from gtr_ctrl.tokenization import dadagp
from gtr_ctrl.tokenization.compact import vocabulary


def generate_bars(seed=1, **options):
    (take,) = gtr_ctrl.generate("metal", "distorted", 2, tempo=120, time="4/4", tuning="standard", seed=seed, **options)
    return take.score.tracks[0].bars


def test_zero_overrides_a_default_and_none_keeps_it():
    default_params = SamplingParams(1.2, min_p=0.1, top_p=0.9)
    assert SamplingOptions(min_p=0, top_k=5).resolve_params(default_params) == SamplingParams(1.2, 0, 0.9, 5)


def test_the_documented_defaults_give_the_default_notes():
    assert generate_bars(top_k=0, top_p=1, min_p=0.008, guidance=2) == generate_bars()


def test_each_truncation_can_select_greedy_decoding():
    assert generate_bars(top_k=1) == generate_bars(top_p=0) == generate_bars(min_p=1) != generate_bars()


def test_the_guidance_scale_changes_the_notes():
    assert generate_bars(guidance=1) != generate_bars(guidance=6)


def test_an_edit_is_guided_only_on_request():
    (song,) = gtr_ctrl.generate("folk", "clean", 2, seed=1)
    default, unguided, guided = (
        gtr_ctrl.continue_song(song.score, bars=2, genre="metal", seed=1, guidance=scale)[0].score
        for scale in (None, 1, 10)
    )
    assert default == unguided != guided


def start_dadagp_sequence(variant, scale):
    config = SimpleNamespace(variant=variant, genres=("metal",))
    request = GenerationRequest(0, (TrackSpec("bass"),), 1, SamplingOptions(guidance=scale))
    sequence = DadaGPSequence(config, request, 0, lambda: None)
    sequence.start()
    return sequence


@pytest.mark.parametrize("variant", [dadagp.INST, dadagp.GENRE])
def test_dadagp_guidance_drops_the_control_tokens(variant):
    sequence = start_dadagp_sequence(variant, 3)
    guidance = sequence.get_guidance()
    assert guidance.weight == 2
    assert [dadagp.TOKENS[token] for (token,) in guidance.drop_conditioning(sequence.window.rows)] == [
        "end",
        "artist:unknown",
    ]


@pytest.mark.parametrize(("variant", "scale"), [(dadagp.INST, None), (dadagp.INST, 1), (dadagp.UNCONDITIONAL, 3)])
def test_dadagp_guidance_needs_a_scale_and_control_tokens(variant, scale):
    assert start_dadagp_sequence(variant, scale).get_guidance() is None


def test_a_plain_opening_has_no_unrequested_controls_and_uses_one_sampler():
    request = GenerationRequest(None, (TrackSpec("bass"),), 1, SamplingOptions(top_k=3), is_plain_opening=True)
    calls = []

    def sample_first_token(token_mask, params, pool):
        calls.append((token := (token_mask & -token_mask).bit_length() - 1, params))
        yield
        return token

    list(HeaderDecoder(request, ("metal",), sample_first_token).decode())
    header = dict(vocabulary.TOKENS[token] for token, _ in calls)
    assert header["place"] == "opening"
    assert not header.keys() & {"genre", "presence"}
    assert {params for _, params in calls} == {SamplingParams(1.0, min_p=0.008, top_k=3)}
