"""Atomic file writes, where a crash leaves either the old content or the new, and checks of output paths."""

import errno
import os
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import lru_cache
from io import BufferedWriter
from pathlib import Path

from gtr_ctrl.errors import OutputError, Parameter

if sys.platform != "win32":
    import fcntl

_TEMPORARY_PREFIX = ".gtr-ctrl-"
_TEMPORARY_SUFFIX = ".partial"
# Subdirectories of a multi-file update: before its commit, and between its commit and its completion.
_STAGING_DIRECTORY = ".gtr-ctrl-staging"
_COMMITTED_DIRECTORY = "gtr-ctrl-update"


def write_atomically(path: Path, data: bytes | Iterable[bytes], *, overwrite: bool = True) -> None:
    """Write `data`, or each of its chunks, to a temporary file, then rename it to `path`.

    A symbolic link is followed, an existing file keeps its mode, and a device or FIFO is written in place.
    With `overwrite=False`, the write fails if `path` exists, even if another process creates it concurrently.
    """
    chunks = [data] if isinstance(data, bytes) else data
    with _translate_errors(path):
        existing = _stat_if_exists(path) if overwrite else None
        if existing and not stat.S_ISREG(existing.st_mode):
            with path.open("wb") as file:
                file.writelines(chunks)
            return
        target = Path(os.path.realpath(path)) if overwrite else path
        _remove_stale_files(target.parent.absolute())
        with _create_temporary_file(target.parent) as (temporary_path, file):
            _write_and_sync(file, chunks, existing)
            if sys.platform == "win32":  # cannot rename an open file; elsewhere, closing would release the lock
                file.close()
            if overwrite:
                os.replace(temporary_path, target)
            else:
                _rename_exclusively(temporary_path, target)


def write_files_atomically(directory: Path, contents: Mapping[str, bytes], *, overwrite: bool = True) -> None:
    """Update several files in `directory` as one transaction. `contents` maps file names to data.

    The files are staged in a subdirectory, whose rename is the commit, and then moved into `directory`. After a crash,
    `resolve_file` gives all of the old files or all of the new ones, and the next update completes the move.
    """
    staging_directory = directory / _STAGING_DIRECTORY
    with _translate_errors(directory), _lock_directory(directory):
        _complete_update(directory)
        _remove_flat_directory(staging_directory)
        if not overwrite:
            for name in contents:
                check_output_path(directory / name, force=False)
        try:
            staging_directory.mkdir()
            for name, data in contents.items():
                with (staging_directory / name).open("xb") as file:
                    _write_and_sync(file, [data], _stat_if_exists(directory / name))
            os.rename(staging_directory, directory / _COMMITTED_DIRECTORY)
        finally:
            _remove_flat_directory(staging_directory)
        _complete_update(directory)


def resolve_file(directory: Path, name: str) -> Path:
    """Return the path of the current version of a file that `write_files_atomically` may have written."""
    committed_path = directory / _COMMITTED_DIRECTORY / name
    return committed_path if os.path.exists(committed_path) else directory / name


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except FileExistsError as error:
        raise _make_exists_error(path) from error
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}; choose another path") from error


def _make_exists_error(path: Path) -> OutputError:
    return OutputError(t"{path} already exists; choose another name, or replace it with {Parameter('force', True)}")


def _stat_if_exists(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None


def _write_and_sync(file: BufferedWriter, chunks: Iterable[bytes], replaced: os.stat_result | None) -> None:
    """The permissions of the `replaced` file are applied first, so that private data is never world-readable."""
    if replaced and sys.platform != "win32":
        for owner, group in ((-1, replaced.st_gid), (replaced.st_uid, -1)):
            with suppress(OSError):  # needs group membership, or root
                os.fchown(file.fileno(), owner, group)
        with suppress(OSError):  # FAT has no modes
            os.fchmod(file.fileno(), stat.S_IMODE(replaced.st_mode))
    file.writelines(chunks)
    file.flush()
    os.fsync(file.fileno())


@contextmanager
def _create_temporary_file(directory: Path) -> Iterator[tuple[Path, BufferedWriter]]:
    """A uniquely named file. Its lock, which the OS releases when the process dies, marks it as in use."""
    while True:
        path = directory / f"{_TEMPORARY_PREFIX}{os.urandom(8).hex()}{_TEMPORARY_SUFFIX}"
        try:
            with path.open("xb") as file:
                _lock_exclusively(file.fileno())
                if os.path.exists(path):  # otherwise another process removed it as stale before it was locked
                    yield path, file
                    return
        finally:
            with suppress(OSError):
                path.unlink()


@lru_cache(maxsize=1024)
def _remove_stale_files(directory: Path) -> None:
    """Remove the temporary files of killed writers. Cached, because a scan for each write would take quadratic time."""
    with suppress(OSError):
        for name in os.listdir(directory):
            if name.startswith(_TEMPORARY_PREFIX) and name.endswith(_TEMPORARY_SUFFIX):
                with suppress(OSError):  # in use, or already renamed
                    _unlink_if_unused(directory / name)


def _unlink_if_unused(path: Path) -> None:
    if sys.platform == "win32":  # refuses to delete an open file
        path.unlink()
        return
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
        fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        path.unlink()


def _lock_exclusively(descriptor: int) -> None:
    if sys.platform != "win32":
        with suppress(OSError):  # some network file systems have no locks
            fcntl.flock(descriptor, fcntl.LOCK_EX)


@contextmanager
def _lock_directory(directory: Path) -> Iterator[None]:
    if sys.platform == "win32":  # cannot open a directory
        yield
        return
    descriptor = os.open(directory, os.O_RDONLY)
    try:
        _lock_exclusively(descriptor)
        yield
    finally:
        os.close(descriptor)


def _rename_exclusively(source: Path, target: Path) -> None:
    """Raises FileExistsError if `target` exists. The caller removes `source`."""
    if sys.platform == "win32":  # never replaces a file
        os.rename(source, target)
        return
    try:
        os.link(source, target)
    except OSError as error:
        if error.errno == errno.EEXIST:
            raise
        # FAT and some network file systems have no hard links: reserve the name with O_EXCL, then replace it.
        target.touch(exist_ok=False)
        try:
            os.replace(source, target)
        except OSError:
            target.unlink()
            raise


def _complete_update(directory: Path) -> None:
    """Move the files of a committed update into `directory`. Idempotent, so it may be interrupted."""
    committed_directory = directory / _COMMITTED_DIRECTORY
    if not committed_directory.is_dir():
        return
    for source in sorted(committed_directory.iterdir()):
        if (target := directory / source.name).is_symlink():  # may point to another file system
            write_atomically(target, source.read_bytes())
            source.unlink()
        else:
            os.replace(source, target)
    committed_directory.rmdir()


def _remove_flat_directory(directory: Path) -> None:
    if directory.is_dir(follow_symlinks=False):
        for path in directory.iterdir():
            path.unlink()
        directory.rmdir()


def create_directory(path: Path) -> None:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"cannot create the directory {path}: {error.strerror}; choose another path") from error


def check_output_directory(path: Path) -> None:
    """Raise OutputError, before any work is done, if the directory `path` cannot be created or written to."""
    ancestor = next(filter(os.path.lexists, (path, *path.absolute().parents)), path)
    if not os.path.isdir(ancestor):
        raise OutputError(f"{ancestor} is not a directory; choose another path")
    if not os.access(ancestor, os.W_OK | os.X_OK):
        raise OutputError(
            f"the directory {ancestor} cannot be written to; change its permissions, or choose another path"
        )


def check_output_path(path: Path, force: bool) -> None:
    """Raise OutputError if the file `path` cannot be written. This only fails early: `write_atomically` enforces it."""
    if os.path.isdir(path):
        raise OutputError(f"{path} is a directory; give the path of a file")
    if os.path.lexists(path) and not force:
        raise _make_exists_error(path)
    if os.path.exists(path) and not os.path.isfile(path):  # a device or FIFO needs no temporary file
        return
    directory = Path(os.path.realpath(path)).parent if os.path.islink(path) else path.parent
    check_output_directory(directory)
    if not os.path.isdir(directory):
        raise OutputError(f"the directory {directory} does not exist; create it, or choose another path")
