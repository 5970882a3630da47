"""Next-token prediction on compact tokens: random windows of songs, each tokenized with random conditioning."""

import random
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gtr_ctrl.analysis.attributes import estimate_role
from gtr_ctrl.corpus.database import SongRecord
from gtr_ctrl.score import Score
from gtr_ctrl.score.instruments import CLEAN, DISTORTED
from gtr_ctrl.score.sections import find_section_starts
from gtr_ctrl.tokenization.bitsets import to_bool_array
from gtr_ctrl.tokenization.compact import conditioning
from gtr_ctrl.tokenization.compact.attribute_extraction import PERIOD_BARS, compute_presence, extract_bar_conditioning
from gtr_ctrl.tokenization.compact.conditioning import NO_CONDITIONING, BarConditioning
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder
from gtr_ctrl.tokenization.compact.features import Feature, to_feature_array
from gtr_ctrl.tokenization.compact.header import Header
from gtr_ctrl.tokenization.compact.vocabulary import (
    BAR,
    END,
    MAX_BARS_AGO,
    MAX_GENRES,
    MAX_TRACKS,
    PAD,
    START,
    TOKEN_IDS,
    VOCAB_SIZE,
)
from gtr_ctrl.training.tasks.base import CausalLMTask, TrainingBatch
from gtr_ctrl.training.tasks.control_sampling import TrackControlSampler, sample_control_probabilities
from gtr_ctrl.training.tasks.song_sampling import SongSampler
from gtr_ctrl.utils.garbage_collection import pause_garbage_collection

_TRACK_TOKENS = range(TOKEN_IDS["track"][0], TOKEN_IDS["track"][0] + MAX_TRACKS)

# Where a window starts. The first two are also values of `Header.song_position`.
_OPENING = "opening"  # at the first bar
_SECTION = "section"  # at the first bar of a section
_SLID = "slid"  # after bars that have left the context, but are still in the grammar's state
_GAP = "gap"  # fill-in-the-middle: the bars before and after it are in the context
_WINDOW_KIND_WEIGHTS = {_OPENING: 0.22, _SECTION: 0.26, _SLID: 0.38, _GAP: 0.14}

# Lengths in bars. One element of each tuple is drawn uniformly.
_EXCERPT_LENGTHS = (48, 48, 96)  # the header lists the tracks that sound in the excerpt
_GAP_LENGTHS = (1, 2, 2, 4, 4, 4, 8)
_LOOP_LENGTHS = (4, 8, 16)
_MIN_EXCERPT_BARS_AFTER_START = 24
_MIN_REMAINING_BARS = 4
_MIN_PREFIX_BARS = 4
_PRESENCE_BARS = 16
_CONDITIONED_BARS = 48

# Conditioning dropout: the probability that each control is given. Otherwise it is unspecified, so it stays optional.
_WINDOW_CONTROL_PROBABILITIES = {
    "genre": 0.9,
    _OPENING: 0.3,
    _SECTION: 0.85,
    "sound": 0.5,
    "presence": 0.6,
    "role": 0.4,
    "loop": 0.25,
}
_BAR_CONTROL_PROBABILITIES = {
    "key": 0.5,
    "chords": 0.3,
    "next_root": 0.25,
    "section": 0.55,
    "density": 0.35,
    "variation": 0.35,
    "difficulty": 0.35,
}
_BAR_CONDITIONING_PROBABILITY = 0.6  # that a window may have any bar controls
_REORDER_PROBABILITY = 0.2  # that one or two tracks move to the end of the header, as in `add_track`

_TRACK_CONTROL_PROBABILITY = 0.5  # that a window has any track controls
_CANDIDATE_SONG_COUNTS = (1, 3)  # for such a window; one element is drawn uniformly
_FREQUENCY_SONG_COUNT = 200  # from which the frequencies of control values are estimated

# A full first window leaves no room for a second one, for which it would be the style prompt.
_SHORT_FIRST_WINDOW_PROBABILITY = 0.3
_SHORT_FIRST_WINDOW_FRACTIONS = (0.3, 0.75)  # of the context length, or of 1,024 rows if it is longer


class _WindowPosition(NamedTuple):
    kind: str
    first_index: int  # of the first encoded bar, which may only be context
    start_index: int  # of the first bar of the window proper


class _ConditioningPlan(dict[int, BarConditioning]):
    """The conditioning of each bar, by index. A window ends early, so each period is labelled when first read."""

    def __init__(self, score: Score, bar_indices: range, controls: Collection[str]) -> None:
        self._score = score
        self._bar_indices = bar_indices
        self._controls = controls

    def __missing__(self, bar_index: int) -> BarConditioning:
        if bar_index not in self._bar_indices:
            return NO_CONDITIONING
        offset = self._bar_indices.index(bar_index) // PERIOD_BARS * PERIOD_BARS
        period = self._bar_indices[offset : offset + PERIOD_BARS]
        self.update(zip(period, extract_bar_conditioning(self._score, period, self._controls), strict=True))
        return self[bar_index]


def get_min_genre_song_count(songs: Sequence[SongRecord]) -> float:
    """Return the number of songs that is enough to learn a genre: 100, or 5% of a small corpus."""
    return min(100, len(songs) / 20)


def find_common_genres(songs: Sequence[SongRecord]) -> list[str]:
    """Return the genres with enough songs to learn, most frequent first."""
    counts = Counter(song.genre for song in songs if song.genre)
    return [genre for genre, count in counts.most_common(MAX_GENRES) if count >= get_min_genre_song_count(songs)]


class CompactLMTask(CausalLMTask):
    """Trains the decoder, with grammar masks. Any change in the order of random draws changes every seed's data."""

    max_evaluation_songs = 120

    @cached_property
    def _song_sampler(self) -> SongSampler:
        return SongSampler(self._corpus, self._training_songs, self._config.genres)

    @cached_property
    def _control_sampler(self) -> TrackControlSampler:
        rng = random.Random(0)
        songs = dict.fromkeys(self._song_sampler.sample_song(rng) for _ in range(_FREQUENCY_SONG_COUNT))
        return TrackControlSampler(self._corpus, songs)

    @pause_garbage_collection()
    def build_batch(self, sequence_indices: Sequence[int]) -> TrainingBatch:
        """Pack each sequence with as many windows as fit."""
        length = self._context_length + 1  # the targets are shifted by one
        features = np.empty((len(sequence_indices), length, len(Feature)), np.int64)
        is_allowed = np.empty((len(sequence_indices), length, VOCAB_SIZE), np.bool_)
        for index, rng in enumerate(map(self._create_rng, sequence_indices)):
            stop = 0
            for window, row_count in self._iter_windows(rng, length):
                start, stop = stop, stop + row_count
                features[index, start:stop] = to_feature_array(window.rows[:row_count])
                masks = is_allowed[index, start:stop]
                masks[:] = to_bool_array(window.allowed_tokens[:row_count], VOCAB_SIZE)
                # Wherever a track can begin, the unlisted ones are unmasked, so that the network itself learns to
                # follow the header.
                unlisted_tracks = _TRACK_TOKENS[len(window.grammar.header.tracks) :]
                masks[:, unlisted_tracks.start : unlisted_tracks.stop] = masks[:, END, None]
                window.grammar.close()
        targets = features[:, 1:, Feature.TOKEN]
        return TrainingBatch(features[:, :-1], is_allowed[:, :-1], np.where(targets == START, PAD, targets))

    def _iter_windows(self, rng: random.Random, free_row_count: int) -> Iterator[tuple[ContextWindow, int]]:
        """Yield the windows of one sequence, each with the number of its rows to use.

        With track controls, the windows are different songs by one artist, so each is a style prompt for the next.
        """
        has_track_controls = self._config.network.has_track_controls
        style_songs: list[SongRecord] = []
        max_row_count = free_row_count
        if has_track_controls and rng.random() < _SHORT_FIRST_WINDOW_PROBABILITY:
            max_row_count = round(min(self._context_length, 1024) * rng.uniform(*_SHORT_FIRST_WINDOW_FRACTIONS))
        while free_row_count:
            uses_controls = has_track_controls and rng.random() < _TRACK_CONTROL_PROBABILITY
            song = self._sample_song(rng, style_songs, uses_controls)
            if window := self._sample_window(song, rng, max_row_count, uses_controls):
                row_count = min(len(window.rows), max_row_count)
                yield window, row_count
                max_row_count = free_row_count = free_row_count - row_count
                if has_track_controls:
                    style_songs.append(song)

    def _sample_song(self, rng: random.Random, style_songs: Sequence[SongRecord], uses_controls: bool) -> SongRecord:
        """For a window with track controls, sometimes return the one of several songs that has the rarest values."""
        count = rng.choice(_CANDIDATE_SONG_COUNTS) if uses_controls else 1
        songs = [self._song_sampler.sample_song(rng, style_songs) for _ in range(count)]
        return songs[0] if count == 1 else max(songs, key=self._control_sampler.compute_rarity)

    def _sample_window(
        self, song: SongRecord, rng: random.Random, max_row_count: int, uses_controls: bool
    ) -> ContextWindow | None:
        """Return a window of about `max_row_count` rows at most, or None if the sampled excerpt has no notes."""
        score = self._corpus.load_score(song)
        bar_count = len(score.bars)
        (kind,) = rng.choices(tuple(_WINDOW_KIND_WEIGHTS), tuple(_WINDOW_KIND_WEIGHTS.values()))
        window_controls = _sample_controls(_WINDOW_CONTROL_PROBABILITIES, rng)
        bar_controls = _sample_controls(_BAR_CONTROL_PROBABILITIES, rng)
        if rng.random() >= _BAR_CONDITIONING_PROBABILITY:
            bar_controls.clear()
        position = _sample_position(score, kind, rng)
        kind, first_index, start_index = position
        stop_index = max(first_index + rng.choice(_EXCERPT_LENGTHS), start_index + _MIN_EXCERPT_BARS_AFTER_START)
        excerpt = ExcerptEncoder(score, first_index, stop_index)
        if not excerpt.track_indices:
            return None
        track_indices, header = _build_header(score, excerpt, position, window_controls, rng)
        if "genre" in window_controls:
            header = header._replace(genre=self._config.get_genre_index(self._song_sampler.sample_genre(song, rng)))
        control_probabilities = sample_control_probabilities(len(track_indices), rng) if uses_controls else None

        conditioned_indices = range(start_index, min(start_index + _CONDITIONED_BARS, excerpt.bar_indices.stop))
        plan = _ConditioningPlan(score, conditioned_indices, bar_controls)
        bar_indices = excerpt.bar_indices
        suffix_indices = range(0)
        if kind == _GAP:
            gap_stop = min(start_index + rng.choice(_GAP_LENGTHS), bar_count)
            bar_indices = range(first_index, gap_stop)
            suffix_indices = range(gap_stop, min(gap_stop + rng.randint(1, conditioning.MAX_SUFFIX_BARS), bar_count))
            if suffix_indices:
                _add_countdown(plan, score, range(start_index, gap_stop), conditioning.GAP)
        elif "loop" in window_controls and "section" not in bar_controls:
            loop_stop = start_index + rng.choice(_LOOP_LENGTHS)
            if loop_stop < conditioned_indices.stop and excerpt.encode_bar(loop_stop) == excerpt.encode_bar(
                start_index
            ):
                _add_countdown(plan, score, range(start_index, loop_stop), conditioning.LOOP)
        first_conditioning = plan[first_index]
        if first_conditioning.section_bar_index is None:
            section_bar_index = 0 if first_index == start_index else first_index
            plan[first_index] = first_conditioning._replace(section_bar_index=section_bar_index)

        window = ContextWindow(header, plan[start_index])
        suffix_bars = [excerpt.encode_bar(bar_index, track_indices) for bar_index in suffix_indices]
        window.add_suffix_context(suffix_bars, self._context_length)
        for bar_index in bar_indices:
            if kind == _GAP and bar_index == start_index > first_index:
                window = window.slide(self._context_length)
            if bar_index > start_index and len(window.rows) >= max_row_count:
                break
            bar = excerpt.encode_bar(bar_index, track_indices)
            bar_plan = plan[bar_index]
            if kind == _SLID and bar_index < start_index:
                window.skip_bar(bar, bar_plan)
                continue
            if control_probabilities and bar_index >= start_index:
                track_controls = self._control_sampler.sample_controls(bar, control_probabilities, rng)
                bar_plan = bar_plan._replace(track_controls=track_controls)
            window.append_bar(bar, bar_plan, END if bar_index + 1 == bar_count else BAR)
        return window


def _sample_controls(probabilities: dict[str, float], rng: random.Random) -> set[str]:
    return {name for name, probability in probabilities.items() if rng.random() < probability}


def _sample_position(score: Score, kind: str, rng: random.Random) -> _WindowPosition:
    """Place a window of `kind`. If the song has no suitable section, a section window becomes a sliding one."""
    if kind == _OPENING:
        return _WindowPosition(kind, 0, 0)
    start_limit = len(score.bars) - _MIN_REMAINING_BARS
    if kind == _SECTION and (section_starts := [index for index in find_section_starts(score) if index < start_limit]):
        start_index = rng.choice(section_starts)
        return _WindowPosition(kind, start_index, start_index)
    start_index = rng.randrange(max(start_limit, 1))
    first_index = max(start_index - rng.randint(_MIN_PREFIX_BARS, MAX_BARS_AGO), 0)
    if kind == _GAP:
        return _WindowPosition(kind, max(first_index, start_index - conditioning.MAX_PREFIX_BARS), start_index)
    return _WindowPosition(_SLID, first_index, start_index)


def _build_header(
    score: Score, excerpt: ExcerptEncoder, position: _WindowPosition, controls: set[str], rng: random.Random
) -> tuple[list[int], Header]:
    """Return the indices of the Score's tracks in header order, and a header with the attributes in `controls`."""
    song_position = None
    if position.kind in controls:
        song_position = position.kind
    elif position.first_index < position.start_index and _SECTION in controls:
        song_position = _SECTION
    # At the first bar, presence is given only together with the song position.
    has_presence = "presence" in controls and (song_position is not None or position.start_index > 0)
    bar_indices = range(position.start_index, min(position.start_index + _PRESENCE_BARS, len(score.bars)))
    track_headers = {}
    for track_header, track_index in zip(excerpt.header.tracks, excerpt.track_indices, strict=True):
        track = score.tracks[track_index]
        has_role = "role" in controls and track_header.instrument in (DISTORTED, CLEAN)
        track_headers[track_index] = track_header._replace(
            midi_program=excerpt.programs.get(track_index) if "sound" in controls else None,
            presence=compute_presence(track, bar_indices) if has_presence else None,
            role=estimate_role(track, bar_indices) if has_role else None,
        )
    moved_indices = rng.sample(excerpt.track_indices, min(rng.choice((1, 1, 2)), len(track_headers)))
    track_indices = list(track_headers)
    if rng.random() < _REORDER_PROBABILITY:
        track_indices.sort(key=lambda index: index in moved_indices)
    tracks = tuple(track_headers[index] for index in track_indices)
    return track_indices, excerpt.header._replace(tracks=tracks, song_position=song_position)


def _add_countdown(plan: dict[int, BarConditioning], score: Score, bar_indices: range, goal: str) -> None:
    """Add to `plan` the number of bars that remain until the end of a gap or a loop."""
    (last_bar,) = extract_bar_conditioning(score, bar_indices[-1:], ["next_root"])
    updated = conditioning.add_countdown(goal, [plan[index] for index in bar_indices], last_bar.next_root)
    plan.update(zip(bar_indices, updated, strict=True))
