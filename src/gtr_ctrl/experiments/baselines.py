"""The paper's upper and lower baselines: real songs, and those songs with random pitches or a random rhythm."""

import random
from collections.abc import Iterator
from functools import partial
from itertools import cycle

from gtr_ctrl.corpus.database import SongRecord
from gtr_ctrl.experiments.cache import ResultCache
from gtr_ctrl.experiments.config import (
    BANDS,
    CORPUS,
    GROUPS,
    INSTRUMENTS,
    RANDOM,
    STYLES,
    Condition,
    Sample,
    SampleMetrics,
    SampleStatus,
    get_band_instruments,
)
from gtr_ctrl.experiments.measurement import SampleMeasurer, normalize_score
from gtr_ctrl.experiments.songs import HeldOutSongs, extract_opening
from gtr_ctrl.metrics import pitch, rhythm
from gtr_ctrl.score import Beat, Duration, Score, TrackBar, replace
from gtr_ctrl.score.instruments import get_track_instrument
from gtr_ctrl.score.playability import MAX_FRET

_DURATIONS = [Duration(value, dots) for value in (2, 4, 8, 16) for dots in (0, 1)] + [Duration(32)]


def measure_baselines(
    test_songs: HeldOutSongs, experiment: str, measurer: SampleMeasurer, cache: ResultCache
) -> list[Sample]:
    """Return a real and a randomised sample for each distinct test song that is in one of the experiment's groups."""
    songs = test_songs.filter_subset(test_songs.distinct_songs)
    if experiment == STYLES:
        songs = [song for genre in GROUPS[STYLES] for song in test_songs.select_genre_songs(genre, songs)]

    def measure_song(song: SongRecord) -> Iterator[Sample]:
        opening = extract_opening(test_songs.corpus.load_score(song), measurer.bar_count)
        if group := find_band(opening) if experiment == INSTRUMENTS else song.genre:
            yield from _measure_real_song(song, opening, group, measurer)

    samples_by_song = cache.compute_results(
        f"real songs, {experiment}",
        (test_songs.corpus.identity, measurer.cache_key),
        {song.path: song for song in songs},
        partial(map, lambda song: list(measure_song(song))),
        list[Sample],
    )
    return [sample for samples in samples_by_song for sample in samples]


def find_band(score: Score) -> str | None:
    """Return the band that has exactly the instruments of the sounding tracks of `score`, if there is one."""
    instruments = sorted(
        get_track_instrument(track) for track in score.tracks if any(bar.note_count for bar in track.bars)
    )
    return next((band for band in BANDS if sorted(get_band_instruments(band)) == instruments), None)


def _measure_real_song(song: SongRecord, opening: Score, group: str, measurer: SampleMeasurer) -> Iterator[Sample]:
    """A song shorter than the measurer's bar count is complete, so it is measured on its own length."""
    metrics = measurer.measure_score(opening, group, expected_bar_count=len(opening.bars))
    if metrics.status is SampleStatus.BROKEN:  # DadaGP cannot represent it
        return
    source = f"./{song.path}"
    yield Sample(Condition(CORPUS, group, CORPUS), source, metrics, artist=song.artist)
    normalized = normalize_score(opening)
    rng = random.Random(source)
    random_rhythm = randomize_rhythm(normalized, rng)
    random_metrics = SampleMetrics(
        status=metrics.status,
        bar_count=metrics.bar_count,
        pce=pitch.compute_pitch_class_entropy(randomize_pitches(normalized, rng)),
        gc=rhythm.compute_groove_consistency(random_rhythm),
        gc_sixteenths=rhythm.compute_sixteenth_groove_consistency(random_rhythm),
    )
    yield Sample(Condition(RANDOM, group, RANDOM), source, random_metrics, artist=song.artist)


def randomize_pitches(score: Score, rng: random.Random) -> Score:
    """Give every note a uniformly random fret."""

    def randomize_beat(beat: Beat) -> Beat:
        return replace(beat, notes=tuple(replace(note, fret=rng.randrange(MAX_FRET)) for note in beat.notes))

    def randomize_bar(bar: TrackBar) -> TrackBar:
        return TrackBar(tuple(tuple(map(randomize_beat, voice)) for voice in bar.voices))

    tracks = tuple(replace(track, bars=tuple(map(randomize_bar, track.bars))) for track in score.tracks)
    return replace(score, tracks=tracks)


def randomize_rhythm(score: Score, rng: random.Random) -> Score:
    """Fill each bar by cycling through its chords with random durations."""

    def randomize_bar(bar: TrackBar, remaining_ticks: int) -> TrackBar:
        beats = []
        for beat in cycle([beat for _, beat in bar.timed_beats() if beat.notes]):
            durations = [duration for duration in _DURATIONS if duration.ticks <= remaining_ticks]
            if not durations:
                break
            beats.append(Beat(rng.choice(durations), beat.notes))
            remaining_ticks -= beats[-1].ticks
        return TrackBar((tuple(beats),) if beats else ())

    bar_ticks = [bar.metre.ticks for bar in score.bars]
    tracks = tuple(
        replace(track, bars=tuple(map(randomize_bar, track.bars, bar_ticks, strict=True))) for track in score.tracks
    )
    return replace(score, tracks=tracks)
