"""Read and write a model directory: the config, float16 weights and an ONNX graph. No file holds executable code."""

import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import msgspec
import numpy as np
import safetensors
import safetensors.numpy
from numpy.typing import NDArray

from gtr_ctrl.errors import ModelError
from gtr_ctrl.models.config import FORMAT_VERSION, ModelConfig
from gtr_ctrl.utils.filesystem import resolve_file, write_files_atomically

CONFIG_FILE = "model.json"
WEIGHTS_FILE = "weights.safetensors"
GRAPH_FILE = "network.onnx"
CHECKPOINT_FILE = "checkpoint.pt"  # only in the output directory of a training run
PRETRAINED_MODEL_DIRECTORY = Path(__file__).parent.parent / "pretrained"
PRETRAINED_CLASSIFIER_DIRECTORY = PRETRAINED_MODEL_DIRECTORY / "classifier"

_MAX_CAUSE_LENGTH = 160  # characters

Weights = dict[str, NDArray[np.float16]]


class CorruptModelError(ModelError):
    """A file in a model directory is unreadable, or inconsistent with the others."""

    def __init__(self, directory: Path, cause: object) -> None:
        self.directory = directory
        self.cause = " ".join(str(cause).split())[:_MAX_CAUSE_LENGTH]
        super().__init__(f"the model in {directory} is damaged ({self.cause}); copy or train it again")

    def __reduce__(self) -> tuple[type[CorruptModelError], tuple[Path, str]]:
        """Pickle the constructor's arguments, so that the error can leave a worker process."""
        return CorruptModelError, (self.directory, self.cause)


class ModelArtifacts(NamedTuple):
    """The contents of the model directory at `path`."""

    path: Path
    config: ModelConfig
    weights: Weights


class _VersionProbe(msgspec.Struct):
    """The one field that every format version of model.json has."""

    format_version: int


def read_config(directory: Path) -> ModelConfig:
    """Read model.json, and check that this release supports its format version and tokenizer."""
    config_path = resolve_file(directory, CONFIG_FILE)
    if not config_path.is_file():
        raise ModelError(
            f"{directory} is not a model directory: it has no {CONFIG_FILE}; use the output directory of a training run"
        )
    try:
        text = config_path.read_text(encoding="utf-8-sig")
        format_version = msgspec.json.decode(text, type=_VersionProbe).format_version
        if not 1 <= format_version <= FORMAT_VERSION:
            raise ModelError(
                f"the model in {directory} has format version {format_version}, and this gtr-ctrl reads "
                f"1 to {FORMAT_VERSION}; upgrade gtr-ctrl"
            )
        config = msgspec.json.decode(text, type=ModelConfig)
    except (OSError, ValueError, msgspec.DecodeError) as error:
        raise CorruptModelError(directory, f"{CONFIG_FILE}: {error}") from error
    if config.tokenizer_id != config.network.required_tokenizer_id:
        name, version = config.tokenizer_id
        raise ModelError(
            f"the model in {directory} uses the tokenizer {name} version {version}, which is unknown; upgrade gtr-ctrl"
        )
    return config


def read_model(path: str | os.PathLike[str]) -> ModelArtifacts:
    """Read a model directory, and verify the checksum of its weights."""
    directory = Path(path)
    config = read_config(directory)
    try:
        with safetensors.safe_open(resolve_file(directory, WEIGHTS_FILE), "numpy") as file:
            stored_checksum = (file.metadata() or {}).get("crc32")
            names = file.keys()
            weights = {name: file.get_tensor(name) for name in names}
    except (OSError, safetensors.SafetensorError) as error:
        raise CorruptModelError(directory, error) from error
    if stored_checksum != _compute_checksum(weights):
        raise CorruptModelError(directory, f"the checksum of {WEIGHTS_FILE} is wrong")
    return ModelArtifacts(directory, config, weights)


def read_graph(model: ModelArtifacts, is_quantized: bool = True) -> bytes:
    """Return the ONNX graph of a model that `read_model` returned. Only the quantized graph is stored."""
    if model.config.format_version < FORMAT_VERSION or not is_quantized:
        return _build_graph(model.config, is_quantized)
    try:
        return resolve_file(model.path, GRAPH_FILE).read_bytes()
    except OSError as error:
        raise CorruptModelError(model.path, error) from error


def write_model(
    model: ModelArtifacts, extra_files: Mapping[str, bytes] | None = None, *, overwrite: bool = True
) -> None:
    """Write the model and `extra_files`, by name, as one transaction. Read them through `resolve_file`."""
    config = msgspec.structs.replace(model.config, format_version=FORMAT_VERSION)
    contents = {
        CONFIG_FILE: msgspec.json.format(msgspec.json.encode(config)) + b"\n",
        GRAPH_FILE: _build_graph(config),
        WEIGHTS_FILE: safetensors.numpy.save(model.weights, {"crc32": _compute_checksum(model.weights)}),
        **(extra_files or {}),
    }
    write_files_atomically(model.path, contents, overwrite=overwrite)


def _build_graph(config: ModelConfig, is_quantized: bool = True) -> bytes:
    from gtr_ctrl.models.graph import build_onnx_graph  # `onnx` is slow to import

    return build_onnx_graph(config.network, is_quantized)


def _compute_checksum(weights: Weights) -> str:
    checksum = 0
    for name in sorted(weights):
        checksum = zlib.crc32(weights[name].data, checksum)
    return f"{checksum:08x}"
