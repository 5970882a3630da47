"""One Transformer-XL for all variants: its batches, the options of `train`, and its control tokens in sampling."""

import json
import shutil

import pytest

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.dadagp_sequence import DadaGPSequence
from gtr_ctrl.generation.request import GenerationRequest, TrackSpec
from gtr_ctrl.models.serialization import read_config
from gtr_ctrl.tokenization import dadagp
from gtr_ctrl.training import step_log

torch = pytest.importorskip("torch")

from gtr_ctrl.training.distributed import DistributedContext  # noqa: E402
from gtr_ctrl.training.tasks.registry import get_task_class  # noqa: E402

OPTIONS = {"size": "xl-small", "layers": 1, "width": 64, "context": 256, "memory": 64, "batch_size": 2}
STEP_COUNT = 3
BAND = (TrackSpec("drums"), TrackSpec("bass"))


@pytest.fixture(scope="module")
def model_directory(corpus, tmp_path_factory):
    return gtr_ctrl.train(corpus, tmp_path_factory.mktemp("xl"), steps=STEP_COUNT, learning_rate=0.02, **OPTIONS).path


def read_log(directory):
    return [json.loads(line) for line in (directory / "log.jsonl").read_text().splitlines()]


def test_model_json_records_the_options(model_directory):
    stored = json.loads((model_directory / "model.json").read_text())
    assert stored["variant"] == "all"
    assert stored["shape"].items() >= {"layers": 1, "width": 64, "heads": 1, "context": 256, "memory": 64}.items()
    assert stored["training"].items() >= {"batch_size": 2, "learning_rate": 0.02}.items()
    assert stored["training"]["device"] in ("cpu", "cuda")


def test_log_has_one_record_per_step(model_directory):
    records = read_log(model_directory)
    assert [(record["step"], record["tokens"]) for record in records] == [(1, 512), (2, 1024), (3, 1536)]
    assert records[0]["learning_rate"] == pytest.approx(0.02 / 40)
    assert records[-1]["validation_bits_a_note"] == read_config(model_directory).training["validation_bits_a_note"]


def test_resumed_run_replaces_the_records_after_its_checkpoint(corpus, model_directory, tmp_path):
    directory = shutil.copytree(model_directory, tmp_path / "model")
    with (directory / step_log.FILE_NAME).open("a") as file:
        file.write('{"step":4}\n{"step":5}\n{"ste')
    gtr_ctrl.train(corpus, directory, steps=4, learning_rate=0.02, **OPTIONS)
    assert [record["tokens"] for record in read_log(directory)] == [512, 1024, 1536, 2048]


def test_start_from_continues_with_new_data_and_another_memory(corpus, model_directory, tmp_path):
    gtr_ctrl.train(corpus, tmp_path, start_from=model_directory, memory=128, batch_size=1, steps=1)
    base, config = read_config(model_directory), read_config(tmp_path)
    assert (config.network.memory_length, config.variant, config.genres) == (128, "all", base.genres)
    assert (config.training["seed"], config.training["base"]) == (1, base.training)
    bits_per_note = config.training["validation_bits_a_note"]
    assert bits_per_note == pytest.approx(base.training["validation_bits_a_note"], rel=0.01)


@pytest.mark.parametrize(
    ("options", "fragments"),
    [
        (("--width", 100), ("--width", "multiple of 64")),
        (("--layers", 0), ("layers",)),
        (("--memory", 64), ("--memory", "Transformer-XL")),
        (("--size", "xl-small", "--context", 512), ("--memory", "--context")),
    ],
)
def test_train_rejects_invalid_dimensions(run_cli, corpus, tmp_path, options, fragments):
    run_cli("train", corpus, "-o", "model", *options).assert_error(2, *fragments)
    assert not (tmp_path / "model").exists()


def test_train_rejects_other_layers_for_an_existing_model(run_cli, corpus, model_directory):
    run_cli("train", corpus, "-o", "model", "--from", model_directory, "--layers", 2).assert_error(2, "--layers")


def test_excerpts_open_with_each_variant_and_true_instrument_controls(corpus, model_directory):
    config = read_config(model_directory)
    with Corpus(corpus) as opened_corpus:
        task = get_task_class(config)(opened_corpus, config, 0, DistributedContext(torch.device("cpu"), 0, 1))
        batch = task.build_batch(range(30))
    inputs = batch.inputs[..., 0]
    assert (inputs[:, 0] == dadagp.END).all()
    assert ((inputs[:, 1:] == batch.targets[:, :-1]) | (inputs[:, 1:] == dadagp.END)).all()
    first_tokens = set()
    for token_ids in inputs:
        tokens = [dadagp.TOKENS[token_id] for token_id in token_ids[1:]] + ["end"]
        tokens = tokens[: tokens.index("end")]
        first_tokens.add(tokens[0].partition(":")[0])
        if tokens[0] == "inst_start":
            assert set(dadagp.find_sounding_instruments(tokens)) <= set(tokens[1 : tokens.index("inst_end")])
    assert first_tokens == {"inst_start", "genre", "artist"}


@pytest.mark.parametrize(
    ("request_", "expected_controls"),
    [
        (GenerationRequest(None, (), 1), []),
        (GenerationRequest(1, (), 1), ["genre:1"]),
        (GenerationRequest(None, BAND, 1), ["inst_start", "bass", "drums", "inst_end"]),
        (GenerationRequest(1, BAND, 1), ["genre:1"]),
        (GenerationRequest(None, BAND, 1, use_header_controls=False), []),
        (GenerationRequest(1, BAND, 1, variant=dadagp.INST), ["inst_start", "bass", "drums", "inst_end"]),
    ],
)
def test_request_selects_the_control_tokens(model_directory, request_, expected_controls):
    sequence = DadaGPSequence(read_config(model_directory), request_, 0, lambda: None)
    assert not list(sequence._decode_control_tokens())
    assert [dadagp.TOKENS[token] for (token,) in sequence.window.rows[1:]] == expected_controls


def test_generate_takes_instruments_or_a_genre(model_directory):
    for genre, instruments in (("metal", None), (None, "bass,drums"), (None, None)):
        (take,) = gtr_ctrl.generate(genre, instruments, 1, unconstrained=True, seed=1, model=model_directory)
        assert (take.genre, len(take.score.bars)) == (genre, 1)
    with pytest.raises(RequestError, match="not both"):
        gtr_ctrl.generate("metal", "bass", 1, unconstrained=True, model=model_directory)
