"""Results that are kept between runs, item by item, so that an interrupted or extended run computes only the rest."""

import hashlib
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from types import GenericAlias

import msgspec
from tqdm import tqdm

from gtr_ctrl.models.serialization import WEIGHTS_FILE, read_config
from gtr_ctrl.utils.filesystem import create_directory, resolve_file, write_atomically

_PROTOCOL_VERSION = 2  # increment it when a change to the experiments invalidates cached results
_SAVE_INTERVAL_SECONDS = 10


def compute_digest(value: object) -> str:
    """Return a hash of any value that msgspec can encode."""
    return hashlib.sha256(msgspec.msgpack.encode(value)).hexdigest()[:24]


def compute_model_digest(model_directory: Path) -> str:
    """Return a hash of a model's weights and of the configuration that affects its output."""
    config = msgspec.structs.replace(read_config(model_directory), training={})
    return compute_digest((config, resolve_file(model_directory, WEIGHTS_FILE).read_bytes()))


class ResultCache:
    """A directory with one file for each job, which maps the keys of the job's items to their results."""

    def __init__(self, directory: Path, progress: bool = False) -> None:
        self._directory = directory
        self._progress = progress

    def compute_results[Item, Result](
        self,
        description: str,
        job_key: object,
        items: Mapping[str, Item],
        compute: Callable[[list[Item]], Iterable[Result]],
        result_type: type[Result],
    ) -> list[Result]:
        """Return the result for each of `items`. `compute` gets those that are not cached, and yields their results.

        `description`, `job_key` and an item's key must together determine its result.
        """
        digest = compute_digest((version("gtr-ctrl"), _PROTOCOL_VERSION, description, job_key))
        path = self._directory / f"{digest}.msgpack"
        results: dict[str, Result] = {}
        with suppress(FileNotFoundError, msgspec.DecodeError):  # a corrupt file is computed again
            results = msgspec.msgpack.decode(path.read_bytes(), type=GenericAlias(dict, (str, result_type)))
        if missing_keys := [key for key in items if key not in results]:
            create_directory(self._directory)
            new_results = zip(missing_keys, compute([items[key] for key in missing_keys]), strict=True)
            save_time = time.monotonic()
            for key, result in tqdm(new_results, description, len(missing_keys), disable=not self._progress):
                results[key] = result
                if key == missing_keys[-1] or time.monotonic() - save_time >= _SAVE_INTERVAL_SECONDS:
                    write_atomically(path, msgspec.msgpack.encode(results))
                    save_time = time.monotonic()
        return [results[key] for key in items]
