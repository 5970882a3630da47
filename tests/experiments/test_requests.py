from itertools import product

import pytest

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.corpus.membership import TrainingSetIndex
from gtr_ctrl.experiments import config
from gtr_ctrl.experiments.requests import build_request
from gtr_ctrl.experiments.songs import find_seen_test_paths
from gtr_ctrl.generation.dadagp_sequence import DadaGPSequence
from gtr_ctrl.generation.scheduler import generate_sequences
from gtr_ctrl.models.config import DADAGP, ModelConfig, NetworkConfig
from gtr_ctrl.tokenization import dadagp
from gtr_ctrl.tokenization.compact.vocabulary import TOKEN_TYPES
from tests.experiments.support import make_prompt_sampler, make_settings
from tests.support.builders import list_onsets

XL_CONFIG = ModelConfig(
    NetworkConfig(1, 64, 1, 128, memory_length=64), ("metal",), tokenizer_id=DADAGP, variant=dadagp.ALL_VARIANTS
)


@pytest.fixture(scope="module")
def model():
    return gtr_ctrl.Model()


def make_request(model_config, corpus_directory, group, prompt_type):
    (prompt,) = make_prompt_sampler(corpus_directory).get_prompts(group, prompt_type)
    return prompt, build_request(model_config, config.Condition("", group, prompt_type), prompt, make_settings())


@pytest.mark.parametrize(
    ("group", "prompt_type"), [*product(("dg-b-d", "metal"), ("full", "partial")), ("metal", "unconditional")]
)
def test_compact_sample_has_its_prompt_and_no_other_conditioning(model, metal_corpus, group, prompt_type):
    prompt, request = make_request(model.config, metal_corpus, group, prompt_type)
    (sequence,) = generate_sequences(model, [(request, 1)], lambda: None)
    prompt_notes, sample_notes = (
        {onset[1:] for onset in list_onsets(score)} for score in (prompt.score, sequence.to_score())
    )
    assert set() < prompt_notes < sample_notes
    token_types = {TOKEN_TYPES[row[0]] for row in sequence.window.rows}
    assert "presence" not in token_types
    assert ("genre" in token_types) == (group == "metal" and prompt_type != "unconditional")
    assert sequence.header.song_position == "opening"
    assert all(bar.conditioning.key is None for bar in sequence.bars)


@pytest.mark.parametrize(
    ("group", "prompt_type", "expected_controls"),
    [
        ("dg-b-d", "partial", ["inst_start", "distorted0", "bass", "drums", "inst_end"]),
        ("dg-b-d", "unconditional", []),
        ("metal", "full", ["genre:0"]),
        ("metal", "unconditional", []),
    ],
)
def test_dadagp_sample_starts_with_its_controls_and_prompt(metal_corpus, group, prompt_type, expected_controls):
    prompt, request = make_request(XL_CONFIG, metal_corpus, group, prompt_type)
    sequence = DadaGPSequence(XL_CONFIG, request, 0, lambda: None)
    sequence.start()
    assert [dadagp.TOKENS[token] for (token,) in sequence.window.rows[1:]] == expected_controls + prompt.to_tokens()
    assert sequence.window.allowed_tokens[-1] >> dadagp.TOKEN_IDS["pads:rest"] & 1


def test_only_the_guided_prompt_has_guidance(metal_corpus):
    scales = {
        prompt_type: make_request(XL_CONFIG, metal_corpus, "metal", prompt_type)[1].sampling.guidance
        for prompt_type in (*config.PROMPTS, config.GUIDED)
    }
    assert scales == {"full": 1, "partial": 1, "empty": 1, "unconditional": 1, "guided": 2}


def test_prompts_exclude_songs_that_a_model_was_trained_on(metal_corpus, tmp_path):
    corpus = Corpus(metal_corpus)
    *seen_songs, unseen_song = corpus.get_split("test")
    index = TrainingSetIndex.from_fingerprints(corpus.iter_fingerprints(seen_songs))
    (tmp_path / "songs.safetensors").write_bytes(index.serialize())
    seen_paths = find_seen_test_paths(corpus, [tmp_path])
    assert seen_paths
    assert seen_paths == [song.path for song in seen_songs]
    prompts = make_prompt_sampler(metal_corpus, 4, seen_paths).get_prompts("metal", "full")
    assert [prompt.score for prompt in prompts] == [corpus.load_score(unseen_song).only_bars(range(2))] * 4
