"""Converting tabs between formats, and rendering them as text."""

import errno
import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from gtr_ctrl import defaults
from gtr_ctrl.api.loading import LoadResult, parse_instrument, resolve_tab
from gtr_ctrl.api.results import ConversionResult
from gtr_ctrl.api.validation import AnyPath, parse_bar_range, parse_track_numbers, validate_int
from gtr_ctrl.errors import ErrorMessage, GtrCtrlError, Parameter, RequestError, TabError
from gtr_ctrl.formats import registry
from gtr_ctrl.formats.discovery import ALL_FORMATS_HINT, find_tabs
from gtr_ctrl.score import Score
from gtr_ctrl.score.excerpts import extract_tracks
from gtr_ctrl.utils.choices import parse_choice
from gtr_ctrl.utils.filesystem import check_output_directory, check_output_path, create_directory, write_atomically

_DISK_FULL_ERRNOS = (errno.ENOSPC, errno.EDQUOT)


class _ConversionTask(NamedTuple):
    source: Path
    target: Path
    # Input files that occupy the names preferred to `target`. One of them may be the output of an earlier run.
    conflicts: list[Path]


def convert(
    source: AnyPath,
    output: AnyPath,
    to: str | None = None,
    *,
    track: int | Sequence[int] | None = None,
    encoding: str | None = None,
    tuning: str | None = None,
    capo: int | None = None,
    all_formats: bool = False,
    force: bool = False,
    progress: bool = False,
) -> list[ConversionResult]:
    """Convert a file to the format of `output`'s extension, or a directory tree to the format `to`.

    In a directory, a file that fails has its `error` set, and the others are still converted. A directory is converted
    in several processes, so a script must call this under `if __name__ == "__main__":`.

    Args:
        track: the 1-based numbers of the tracks to write, in that order. By default, all.
        tuning, capo: as for `resolve_tab`.
        all_formats: in a directory, also convert text tab, MIDI and MusicXML files.
    """
    is_standard_input = source == defaults.STANDARD_INPUT
    read_tab = partial(_read_tracks, track=track, encoding=encoding, tuning=tuning, capo=capo)
    source, output = Path(source), Path(output)
    format_name = None if to is None else _parse_format_name(to)
    registry.check_encoding(encoding)
    if os.path.isdir(source) and not is_standard_input:
        if format_name is None:
            choices = "|".join(registry.OUTPUT_FORMATS)
            raise RequestError(t"{source} is a directory; select the format with {Parameter('to', choices)}", "to")
        parse_instrument(tuning, capo)  # fails once, instead of for every file
        convert_file = partial(_convert_file, read_tab, format_name, encoding, force)
        return _convert_directory(source, output, format_name, convert_file, all_formats, progress)

    if format_name and os.path.isdir(output):
        output /= ("song" if is_standard_input else source.stem) + registry.OUTPUT_FORMATS[format_name].suffix
    suffix_format_name = registry.get_format_from_path(output)
    if format_name not in (None, suffix_format_name):
        raise RequestError(
            t"{output} has an extension of {suffix_format_name}, but {Parameter('to')} says {format_name}; "
            t"omit {Parameter('to')}, or change the extension",
            "to",
        )
    check_output_path(output, force)
    score, remarks = read_tab(defaults.STANDARD_INPUT if is_standard_input else source)
    left_out = registry.save(score, output, encoding, force=force)
    return [ConversionResult(source, output, left_out, remarks=remarks)]


def _read_tracks(
    path: AnyPath, track: int | Sequence[int] | None, encoding: str | None, tuning: str | None, capo: int | None
) -> LoadResult:
    loaded = resolve_tab(path, encoding, tuning=tuning, capo=capo)
    if track_indices := parse_track_numbers(track, loaded.score, "track"):
        return loaded._replace(score=extract_tracks(loaded.score, track_indices))
    return loaded


def _parse_format_name(to: str) -> str:
    name = to.strip().lstrip(".")
    name = parse_choice("format", name, tuple(registry.OUTPUT_FORMATS), registry.FORMAT_ALIASES, parameter="to")
    return registry.get_output_format(name).name


def _convert_directory(
    input_directory: Path,
    output_directory: Path,
    format_name: str,
    convert_file: Callable[[_ConversionTask], ConversionResult],
    all_formats: bool,
    progress: bool,
) -> list[ConversionResult]:
    from gtr_ctrl.utils.parallel import parallel_map  # slow to import

    check_output_directory(output_directory)
    suffix = registry.OUTPUT_FORMATS[format_name].suffix
    originals = find_tabs(input_directory, excluded_directory=output_directory, all_formats=all_formats)
    sources = originals
    if os.path.isdir(output_directory) and os.path.samefile(input_directory, output_directory):
        output_directory = input_directory
        sources = [path for path in originals if path.suffix.lower() != suffix]
    if not sources:
        raise RequestError(
            t"{input_directory} contains no Guitar Pro or DadaGP files to convert; give the directory of your tabs"
            t"{'' if all_formats else ALL_FORMATS_HINT}",
            "source",
        )
    tasks = list(_plan_conversions(sources, originals, input_directory, output_directory, suffix))
    create_directory(output_directory)
    return list(parallel_map(convert_file, tasks, progress))


def _plan_conversions(
    sources: Sequence[Path], originals: Sequence[Path], input_directory: Path, output_directory: Path, suffix: str
) -> Iterator[_ConversionTask]:
    """Give each source a target that is neither another source's target nor one of `originals`."""
    originals_by_key = defaultdict(list)
    for path in originals:
        for key in _get_path_keys(path):
            originals_by_key[key].append(path)
    stem_counts = Counter(_fold_name(str(source.with_suffix(""))) for source in sources)
    assigned_keys: set[tuple[str, str]] = set()
    for source in sources:
        directory = output_directory / source.parent.relative_to(input_directory)
        conflicts = []
        for stem in _generate_stems(source, stem_counts[_fold_name(str(source.with_suffix("")))] == 1):
            keys = _get_path_keys(target := directory / (stem + suffix))
            if occupants := [path for key in keys for path in originals_by_key.get(key, ())]:
                conflicts += occupants
            elif assigned_keys.isdisjoint(keys):
                break
        assigned_keys |= keys
        yield _ConversionTask(source, target, conflicts)


def _generate_stems(source: Path, is_stem_unique: bool) -> Iterator[str]:
    """Yield file stems in order of preference. For `song.gp`: `song`, `song.gp`, `song.gp_` and so on."""
    if is_stem_unique:
        yield source.stem
    yield from (source.name + "_" * length for length in count())


def _fold_name(name: str) -> str:
    """Many file systems ignore letter case and Unicode normalization."""
    return unicodedata.normalize("NFC", name).casefold()


def _get_path_keys(path: Path) -> set[tuple[str, str]]:
    """Return the real directory and the folded name of `path` and, if it is a symbolic link, of its target."""
    paths = [path, Path(os.path.realpath(path))] if os.path.islink(path) else [path]
    return {(os.path.realpath(each.parent), _fold_name(each.name)) for each in paths}


def _has_content(path: Path, data: bytes) -> bool:
    try:
        return path.is_file() and path.stat().st_size == len(data) and path.read_bytes() == data
    except OSError:
        return False


def _convert_file(
    read_tab: Callable[[Path], LoadResult], format_name: str, encoding: str | None, force: bool, task: _ConversionTask
) -> ConversionResult:
    source, target, conflicts = task
    try:
        score, remarks = read_tab(source)
        serialized = registry.dumps(score, format_name, encoding)
        # A rerun is idempotent: a file that already has the expected content is accepted as the output.
        if identical_path := next((path for path in (*conflicts, target) if _has_content(path, serialized.data)), None):
            target = identical_path
        else:
            create_directory(target.parent)
            check_output_path(target, force)
            write_atomically(target, serialized.data, overwrite=force)
    except (GtrCtrlError, OSError) as error:
        if isinstance(error.__cause__, OSError) and error.__cause__.errno in _DISK_FULL_ERRNOS:
            raise  # every other file would fail too
        reason = error.reason if isinstance(error, TabError) else error
        return ConversionResult(source, target, [], ErrorMessage(t"{source}: {reason}"))
    return ConversionResult(source, target, sorted(serialized.left_out), remarks=remarks)


def show(
    tab: Score | AnyPath,
    track: int | Sequence[int] | None = None,
    bars: str | int | range | None = None,
    *,
    width: int = defaults.TAB_WIDTH,
    encoding: str | None = None,
) -> str:
    """Return a song's summary and tab as text. `track` (one or several) and `bars` ("5", "1-8" or "9-") are 1-based."""
    from gtr_ctrl.formats.text_tab.writer import render_summary, render_tablature

    width = validate_int("width", width, defaults.MIN_TAB_WIDTH, defaults.MAX_TAB_WIDTH)
    score = resolve_tab(tab, encoding).score
    track_indices = parse_track_numbers(track, score, "track") or range(len(score.tracks))
    tablature = render_tablature(score, track_indices, parse_bar_range(bars, len(score.bars)), width)
    return "\n".join([*render_summary(score), "", *tablature])
