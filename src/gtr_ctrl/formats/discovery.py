"""Recursive search for tab files."""

import os
from pathlib import Path

from gtr_ctrl.errors import Parameter, TabError
from gtr_ctrl.formats.registry import FORMATS, INPUT_SUFFIXES, NATIVE_FORMATS

ALL_FORMATS_HINT = t", or use {Parameter('all_formats', True)} for text tab, MIDI and MusicXML"
_IMPORT_SUFFIXES = (".txt", ".tab", ".mid", ".midi", ".musicxml", ".xml", ".mxl")
_TEXT_PREFIX_SIZE = 4096  # bytes, within which DadaGP text has its first bar
_APPLE_DOUBLE_PREFIX = "._"  # of the metadata file that macOS creates beside a file


def find_tabs(root_directory: Path, excluded_directory: Path | None = None, all_formats: bool = False) -> list[Path]:
    """Return the sorted paths of the tabs under `root_directory`, except those under `excluded_directory`.

    Symbolic links are followed, but no directory is visited twice. `root_directory` itself is never excluded.
    Text tab, MIDI and MusicXML files are included only with `all_formats`, because they are often exports of a tab.
    """
    visited_directories = set()
    if excluded_directory:
        visited_directories = {os.path.realpath(excluded_directory)} - {os.path.realpath(root_directory)}
    paths = []
    for directory, subdirectories, names in os.walk(root_directory, onerror=_raise_read_error, followlinks=True):
        real_path = os.path.realpath(directory)
        if real_path in visited_directories:
            subdirectories.clear()
            continue
        visited_directories.add(real_path)
        subdirectories.sort()
        paths += [Path(directory, name) for name in names if _is_tab(directory, name, all_formats)]
    return sorted(paths, key=os.fspath)


def get_edit_suffix(path: str) -> str:
    """Return the default suffix for an edit of `path`: of its own format if that is native, or else Guitar Pro's."""
    directory, name = os.path.split(path)
    suffix = os.path.splitext(name)[1].lower()
    if suffix in _IMPORT_SUFFIXES and not _is_tab(directory, name, all_formats=False):
        return FORMATS["gp"].suffix  # GP5 has too few voices and strings for some of these files
    matches = (spec for spec in NATIVE_FORMATS if suffix in (*spec.suffixes, *spec.input_suffixes))
    return next(matches, FORMATS["gp5"]).suffix


def _raise_read_error(error: OSError) -> None:
    raise TabError(f"it cannot be read ({error.strerror}); check its permissions", error.filename)


def _is_tab(directory: str, name: str, all_formats: bool) -> bool:
    if name.startswith(_APPLE_DOUBLE_PREFIX):
        return False
    if name.lower().endswith(INPUT_SUFFIXES) or (all_formats and name.lower().endswith(_IMPORT_SUFFIXES)):
        return True
    if not name.lower().endswith(FORMATS["dadagp"].suffixes):
        return False
    # Most .txt files are not DadaGP, so the content decides.
    try:
        with open(os.path.join(directory, name), "rb") as file:
            prefix = file.read(_TEXT_PREFIX_SIZE)
    except OSError:
        return True  # so that loading it reports the error
    return b"new_measure" in prefix or b"downtune:" in prefix
