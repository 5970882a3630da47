"""Evaluates edits of held-out songs: fit of added tracks, use of suffix context, side effects and speed.

python -m benchmarks.editing CORPUS TABS [--split test] [--songs 60] [--only bass drums ...]
"""

import argparse
import random
import tempfile
import time
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import fmean, median, quantiles
from typing import NamedTuple

import gtr_ctrl
from gtr_ctrl.corpus.database import Corpus
from gtr_ctrl.editing.planning import plan_infill
from gtr_ctrl.generation.request import MusicalControls
from gtr_ctrl.metrics.pitch import compute_bass_fit
from gtr_ctrl.score import replace
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, DRUMS, get_track_instrument
from gtr_ctrl.tokenization import likelihood
from gtr_ctrl.tokenization.compact.conditioning import BarConditioning
from gtr_ctrl.tokenization.compact.context_window import ContextWindow
from gtr_ctrl.tokenization.compact.encoding import ExcerptEncoder
from tests.oracles.edits import find_changes_outside

KICKS = {35, 36}
SNARES = {38, 40}
TOMS = {41, 43, 45, 47, 48, 50}
EXCERPT_BAR_COUNT = 64
GAP_BAR_COUNT = 4
SPEED_BAR_COUNT = 150
SPEED_SONG_COUNT = 10


class EditingBenchmark(NamedTuple):
    corpus: Corpus
    songs: list  # the records of one split, shuffled
    tabs_directory: Path
    model: gtr_ctrl.Model
    song_count: int
    file_count: int

    def iter_scores(self):
        return map(self.corpus.load_score, self.songs)


def find_tracks(score, *instruments):
    """Return the tracks of `instruments` that have notes."""
    return [
        track
        for track in score.tracks
        if get_track_instrument(track) in instruments and any(bar.note_count for bar in track.bars)
    ]


def get_onsets(track, bar_index):
    """Return {tick: pitches} for the notes that are not tied."""
    return {
        tick: pitches
        for tick, beat in track.bars[bar_index].timed_beats()
        if (pitches := {track.pitch(note.string, note.fret) for note in beat.notes if not note.tie})
    }


def regenerate_tracks(benchmark, instrument):
    """Yield (original, edited) for songs with a guitar and one `instrument` track, which is generated again."""
    excerpts = (score.only_bars(range(EXCERPT_BAR_COUNT)) for score in benchmark.iter_scores())
    eligible = (
        song for song in excerpts if len(find_tracks(song, instrument)) == 1 and find_tracks(song, DISTORTED, CLEAN)
    )
    for seed, song in enumerate(islice(eligible, benchmark.song_count)):
        other_tracks = tuple(track for track in song.tracks if get_track_instrument(track) != instrument)
        (take,) = gtr_ctrl.add_track(replace(song, tracks=other_tracks), instrument, seed=seed, model=benchmark.model)
        yield song, take.score


def format_quartiles(values):
    return " / ".join(f"{value:.2f}" for value in quantiles([value for value in values if value is not None]))


def compare_added_tracks(benchmark, instrument, metrics):
    originals, edited = zip(*regenerate_tracks(benchmark, instrument), strict=True)
    for name, metric in metrics.items():
        real = format_quartiles(map(metric, originals))
        added = format_quartiles(map(metric, edited))
        yield f"{name}, quartiles: real {real}, added {added}"


def compute_doubling_share(score):
    """Return the fraction of the bass's bars that have the onsets and lowest pitch classes of a guitar."""

    def get_roots(track, bar_index):
        return {tick: min(pitches) % 12 for tick, pitches in get_onsets(track, bar_index).items()}

    (bass,) = find_tracks(score, BASS)
    guitars = find_tracks(score, DISTORTED, CLEAN)
    is_doubled = [
        any(roots == get_roots(guitar, bar_index) for guitar in guitars)
        for bar_index in range(len(score.bars))
        if (roots := get_roots(bass, bar_index))
    ]
    return fmean(is_doubled) if is_doubled else None


def compute_kick_alignment(score):
    """Return the fraction of kicks that coincide with a guitar onset, in bars where a guitar plays."""
    (drums,) = find_tracks(score, DRUMS)
    guitars = find_tracks(score, DISTORTED, CLEAN)
    is_aligned = []
    for bar_index in range(len(score.bars)):
        if guitar_ticks := {tick for guitar in guitars for tick in get_onsets(guitar, bar_index)}:
            is_aligned += [tick in guitar_ticks for tick, hit in get_onsets(drums, bar_index).items() if hit & KICKS]
    return fmean(is_aligned) if is_aligned else None


def compute_fill_share(score):
    """Return the fraction of bars with a fill: at least two tom hits, or four more snare hits than the median."""
    (drums,) = find_tracks(score, DRUMS)
    bars = [onsets.values() for bar_index in range(len(score.bars)) if (onsets := get_onsets(drums, bar_index))]
    if not bars:
        return None
    snare_counts = [sum(bool(hit & SNARES) for hit in bar) for bar in bars]
    tom_counts = [sum(bool(hit & TOMS) for hit in bar) for bar in bars]
    snare_threshold = median(snare_counts) + 4
    return fmean(toms >= 2 or snares >= snare_threshold for snares, toms in zip(snare_counts, tom_counts, strict=True))


def measure_bass(benchmark):
    metrics = {"bass fit": compute_bass_fit, "bars that copy a guitar": compute_doubling_share}
    return compare_added_tracks(benchmark, BASS, metrics)


def measure_drums(benchmark):
    metrics = {"kicks on a guitar onset": compute_kick_alignment, "bars with a fill": compute_fill_share}
    return compare_added_tracks(benchmark, DRUMS, metrics)


def compute_gap_bits(score, plan, model, *, use_suffix):
    """Return the negative log-likelihood in bits of the original bars, in the context that `rewrite` builds."""
    context_length = model.config.network.context_length
    window = ContextWindow(plan.context.header)
    window.add_suffix_context(plan.context.suffix_bars if use_suffix else (), context_length)
    for bar, conditioning in plan.context.prefix_bars:
        window.append_bar(bar, conditioning)
    original_bars = ExcerptEncoder(score, plan.bar_indices.start, plan.bar_indices.stop, plan.header_track_indices)
    windows = []
    for bar_plan, bar in zip(plan.planner(None), original_bars, strict=True):
        is_full = window.is_full(context_length)
        if is_full:
            window = window.slide(context_length)
        if is_full or not windows:
            windows.append((window, len(window.rows) - 1))
        conditioning = bar_plan.conditioning
        window.append_bar(bar, conditioning if use_suffix else BarConditioning(key=conditioning.key))
    return likelihood.compute_nll_bits(likelihood.ScoringInput(windows, 1), model.compute_logits)


def measure_suffix_context(benchmark):
    """Compare the likelihood of a gap's original bars with and without the bars that follow it."""
    with_suffix, without_suffix = [], []
    scores = (score for score in benchmark.iter_scores() if len(score.bars) >= 16)
    for seed, score in enumerate(islice(scores, 3 * benchmark.song_count)):
        start = random.Random(seed).randrange(len(score.bars) - 2 * GAP_BAR_COUNT)
        plan = plan_infill(score, range(start, start + GAP_BAR_COUNT), (), MusicalControls())
        with_suffix.append(compute_gap_bits(score, plan, benchmark.model, use_suffix=True))
        without_suffix.append(compute_gap_bits(score, plan, benchmark.model, use_suffix=False))
    ratio = sum(with_suffix) / sum(without_suffix)
    improved_share = fmean(bits < baseline for bits, baseline in zip(with_suffix, without_suffix, strict=True))
    yield f"{len(with_suffix)} gaps cost {ratio:.2f}x the bits with suffix context, and fewer in {improved_share:.0%}"


def measure_side_effects(benchmark):
    """Save and reload each edit, and compare it with the unedited song saved in the same format."""
    edit_count = failure_count = 0
    with tempfile.TemporaryDirectory() as directory:
        for seed, song in enumerate(benchmark.songs[: benchmark.file_count]):
            rng = random.Random(seed)
            score = gtr_ctrl.load(benchmark.tabs_directory / song.path)
            first_number = rng.randrange(len(score.bars)) + 1
            bars = f"{first_number}-{min(first_number + GAP_BAR_COUNT - 1, len(score.bars))}"
            output = Path(directory, rng.choice(("new.gp5", "new.gp")))
            track_number = rng.choice((None, rng.randint(1, len(score.tracks))))
            gtr_ctrl.save(score, output)
            original = gtr_ctrl.load(output)
            edits = {
                "continue": partial(gtr_ctrl.continue_song, score, 2),
                "add-track": partial(gtr_ctrl.add_track, score, rng.choice((BASS, DRUMS, "lead"))),
                "rewrite": partial(gtr_ctrl.rewrite, score, bars, track_number),
            }
            for name, edit in edits.items():
                (take,) = edit(seed=seed, output=output, force=True, model=benchmark.model)
                edit_count += 1
                if changes := find_changes_outside(original, gtr_ctrl.load(output), take.bars, take.tracks):
                    failure_count += 1
                    yield f"{song.path}, {name} {bars} {track_number} as {output.suffix}: {changes[:3]}"
    yield f"{edit_count - failure_count} of {edit_count} edits have no unintended side effect"


def measure_speed(benchmark):
    def time_call(function, *arguments, seed):
        start = time.perf_counter()
        function(*arguments, seed=seed, model=benchmark.model)
        return time.perf_counter() - start

    scores = (score for score in benchmark.iter_scores() if len(score.bars) >= SPEED_BAR_COUNT)
    add_track_times, generate_times = [], []
    for seed, score in enumerate(islice(scores, SPEED_SONG_COUNT)):
        excerpt = score.only_bars(range(SPEED_BAR_COUNT))
        add_track_times.append(time_call(gtr_ctrl.add_track, excerpt, DRUMS if seed % 2 else BASS, seed=seed))
        generate_times.append(
            time_call(gtr_ctrl.generate, "rock", "distorted,distorted,bass,drums", SPEED_BAR_COUNT, seed=seed)
        )
    add_track_seconds, generate_seconds = fmean(add_track_times), fmean(generate_times)
    ratio = add_track_seconds / generate_seconds
    yield f"{SPEED_BAR_COUNT} bars: add-track {add_track_seconds:.2f} s, generate {generate_seconds:.2f} s: {ratio:.2f}x"


MEASUREMENTS = {
    "bass": measure_bass,
    "drums": measure_drums,
    "gaps": measure_suffix_context,
    "unchanged": measure_side_effects,
    "speed": measure_speed,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Corpus)
    parser.add_argument("tabs", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--songs", type=int, default=60)
    parser.add_argument("--files", type=int, default=200)
    parser.add_argument("--model")
    parser.add_argument("--only", nargs="+", choices=MEASUREMENTS, default=MEASUREMENTS)
    options = parser.parse_args()
    songs = options.corpus.get_split(options.split)
    random.Random(0).shuffle(songs)
    model = gtr_ctrl.Model(options.model)
    benchmark = EditingBenchmark(options.corpus, songs, options.tabs, model, options.songs, options.files)
    for name in options.only:
        for line in MEASUREMENTS[name](benchmark):
            print(line, flush=True)


if __name__ == "__main__":
    main()
