"""The log of a run, with one JSON object for each step."""

from pathlib import Path

import msgspec

from gtr_ctrl.errors import OutputError
from gtr_ctrl.utils.filesystem import write_atomically

FILE_NAME = "log.jsonl"


class _StepProbe(msgspec.Struct):
    step: int


def truncate_log(directory: Path, last_step: int) -> None:
    """Remove the lines after `last_step`, which a resumed run repeats, and a line that a crash left incomplete."""
    path = directory / FILE_NAME
    if not path.exists():
        return
    kept_lines = []
    for line in path.read_bytes().splitlines():
        try:
            if msgspec.json.decode(line, type=_StepProbe).step <= last_step:
                kept_lines.append(line + b"\n")
        except msgspec.DecodeError:
            continue
    write_atomically(path, b"".join(kept_lines))


def append_log_record(directory: Path, record: dict[str, float]) -> None:
    path = directory / FILE_NAME
    try:
        with path.open("ab") as file:
            file.write(msgspec.json.encode(record) + b"\n")
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error
