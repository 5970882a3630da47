"""Applying a function to many tabs: files, directory trees, Scores, or the songs of a corpus.

The corpus modules import NumPy, so they are imported only if an input may be a corpus.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import gtr_ctrl
from gtr_ctrl import defaults
from gtr_ctrl.api.loading import resolve_tab
from gtr_ctrl.api.subsets import draw_subset, select_corpus_songs
from gtr_ctrl.api.validation import AnyPath
from gtr_ctrl.errors import ErrorMessage, Parameter, RequestError, TabError
from gtr_ctrl.formats.discovery import ALL_FORMATS_HINT, find_tabs
from gtr_ctrl.score import Score

type Tabs = gtr_ctrl.Corpus | Score | AnyPath | Iterable[Score | AnyPath]
type _ValueFunction = Callable[[Score, TabSource], dict[str, Any]]


class TabSource(NamedTuple):
    """One input: a `tab` to read, or a `song` of a corpus."""

    name: str  # its path, or for a Score its 1-based number
    tab: Score | AnyPath
    song: gtr_ctrl.SongRecord | None = None


class TabResult(NamedTuple):
    """The outcome for one of many tabs."""

    file: str  # its path, or for a Score its 1-based number
    values: dict[str, Any]  # empty after an error
    error: ErrorMessage | None = None  # a str, which starts with `file`
    remarks: Sequence[str] = ()  # what the import estimated or changed
    song: gtr_ctrl.SongRecord | None = None  # set for a song of a corpus


class TabResults(Iterator[TabResult]):
    """An iterator that computes a result for each of `files`, in order."""

    def __init__(self, files: list[str], results: Iterator[TabResult]) -> None:
        self.files = files
        self._results = results

    def __next__(self) -> TabResult:
        return next(self._results)


class TabSet(NamedTuple):
    sources: Sequence[TabSource]
    corpus: gtr_ctrl.Corpus | None = None  # set if the sources are its songs

    @classmethod
    def from_songs(cls, corpus: gtr_ctrl.Corpus, songs: Sequence[gtr_ctrl.SongRecord]) -> TabSet:
        return cls([TabSource(song.path, song.path, song) for song in songs], corpus)

    def map_scores(self, compute_values: _ValueFunction, progress: bool = False) -> TabResults:
        """Call the picklable `compute_values` on all cores. A TabError becomes the `error` of that tab's result."""
        process_tab = partial(_process_tab, self.corpus, compute_values)
        files = [source.name for source in self.sources]
        if len(files) == 1 or defaults.STANDARD_INPUT in files:  # a worker process has no standard input
            return TabResults(files, map(process_tab, self.sources))

        from gtr_ctrl.utils.parallel import parallel_map  # slow to import

        return TabResults(files, parallel_map(process_tab, self.sources, progress))


def _process_tab(corpus: gtr_ctrl.Corpus | None, compute_values: _ValueFunction, source: TabSource) -> TabResult:
    try:
        score, remarks = (corpus.load_score(source.song), ()) if corpus and source.song else resolve_tab(source.tab)
        return TabResult(source.name, compute_values(score, source), None, remarks, source.song)
    except TabError as error:
        return TabResult(source.name, {}, ErrorMessage(t"{source.name}: {error.reason}"), (), source.song)


def resolve_corpus(corpus: gtr_ctrl.Corpus | AnyPath) -> gtr_ctrl.Corpus:
    return corpus if isinstance(corpus, gtr_ctrl.Corpus) else gtr_ctrl.Corpus(corpus)


def resolve_tab_set(
    tabs: Tabs, split: str | None, genre: str | None, count: int | None, seed: int, all_formats: bool
) -> TabSet:
    """Expand directories, and draw `count` of the tabs. In a corpus, `split` and `genre` select the songs."""
    items = list_inputs(tabs)
    if any(map(is_corpus, items)):
        if len(items) > 1:
            raise RequestError("a corpus cannot be combined with other tabs; give it alone", "tabs")
        corpus = resolve_corpus(items[0])
        songs = select_corpus_songs(corpus, defaults.EVALUATION_SPLIT if split is None else split, genre)
        return TabSet.from_songs(corpus, draw_subset(songs, count, seed))
    if split is not None:
        raise RequestError(t"{Parameter('split')} needs a corpus that gtr-ctrl prepare made; omit it", "split")
    sources = [source for number, item in enumerate(items, 1) for source in _list_sources(item, number, all_formats)]
    if not sources:
        raise RequestError(t"{Parameter('tabs')} is empty; give files, directories or a corpus", "tabs")
    return TabSet(draw_subset(sources, count, seed))


def list_inputs(tabs: Tabs) -> list[Any]:
    """Return `tabs` as a list. A corpus is one input, although it is iterable."""
    return list(tabs) if isinstance(tabs, Iterable) and not isinstance(tabs, str) and not is_corpus(tabs) else [tabs]


def is_corpus(item: object) -> bool:
    """Return whether `item` is a `Corpus` or the directory of one."""
    if not isinstance(item, str | os.PathLike):
        return not isinstance(item, Score | list) and isinstance(item, gtr_ctrl.Corpus)
    if not os.path.isdir(item):
        return False

    from gtr_ctrl.corpus.database import FILE_NAME

    return os.path.isfile(os.path.join(item, FILE_NAME))


def _list_sources(tab: Score | AnyPath, number: int, all_formats: bool) -> list[TabSource]:
    if not isinstance(tab, str | os.PathLike):
        return [TabSource(str(number), tab)]
    if tab == defaults.STANDARD_INPUT or not os.path.isdir(tab):
        return [TabSource(os.fspath(tab), tab)]
    if not (paths := find_tabs(Path(tab), all_formats=all_formats)):
        raise RequestError(
            t"{tab} contains no Guitar Pro or DadaGP files; give the directory of your tabs"
            t"{'' if all_formats else ALL_FORMATS_HINT}",
            "tabs",
        )
    return [TabSource(os.fspath(path), path) for path in paths]
