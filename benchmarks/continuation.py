"""Continues random tabs, and checks the exported MIDI: are new notes audible, and does a return play as before?

python -m benchmarks.continuation TABS [--songs 300] [--seed 0] [--bars 2]

Every check reads the exported MIDI with mido. None inspects the package's playback state.
"""

import argparse
import io
import random
from bisect import bisect_right
from collections import Counter, defaultdict
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import mido

import gtr_ctrl

MIN_VOLUME_RATIO = 0.25  # of the track's loudest note in the original; a note at or below it is inaudible
VOLUME_TOLERANCE = 4  # a tab stores volume changes in steps of 8
GRACE_NOTE_TICKS = 240  # a grace note may start this long before its bar
REPORT_INTERVAL = 10  # songs
SUFFIXES = {".gp3", ".gp4", ".gp5", ".gpx", ".gp"}


class PlayedNote(NamedTuple):
    tick: int
    part: int
    key: int
    velocity: int
    tempo: int  # microseconds per quarter
    program: int
    volume: int


class MidiPlayback(NamedTuple):
    notes: list[PlayedNote]
    markers: list[tuple[int, str]]
    end_tick: int
    first_bar_ticks: int


def read_playback(data):
    """Each note has the controller values of its port and channel, as a synthesizer would apply them."""
    midi = mido.MidiFile(file=io.BytesIO(data), charset="utf-8")
    series = defaultdict(list)
    onsets, markers = [], []
    end_tick = first_bar_ticks = 0
    for part, track in enumerate(midi.tracks, -1):
        port = 0
        for tick, message in zip(accumulate(message.time for message in track), track, strict=True):
            if message.type == "midi_port":
                port = message.port
            elif message.type == "set_tempo":
                series["tempo"].append((tick, message.tempo))
            elif message.type == "program_change":
                series["program", port, message.channel].append((tick, message.program))
            elif message.type == "control_change" and message.control == 7:
                series["volume", port, message.channel].append((tick, message.value))
            elif message.type == "note_on" and message.velocity:
                onsets.append((tick, part, message.note, message.velocity, (port, message.channel)))
            elif message.type == "marker":
                markers.append((tick, message.text))
            elif message.type == "time_signature" and tick == 0:
                first_bar_ticks = 4 * midi.ticks_per_beat * message.numerator // message.denominator
            elif message.type == "end_of_track" and part == -1:
                end_tick = tick
    for events in series.values():
        events.sort(key=lambda event: event[0])

    def get_value(name, tick):
        return series[name][bisect_right(series[name], tick, key=lambda event: event[0]) - 1][1]

    notes = []
    for tick, part, key, velocity, channel in onsets:
        program = get_value(("program", *channel), tick)
        volume = get_value(("volume", *channel), tick)
        notes.append(PlayedNote(tick, part, key, velocity, get_value("tempo", tick), program, volume))
    return MidiPlayback(sorted(notes), markers, end_tick, first_bar_ticks)


def perform_score(score):
    return read_playback(gtr_ctrl.dumps(score, "midi").data)


def count_note_onsets(score, bar_indices):
    """By part, a lower bound of the note-on events in those bars. A legato slide's target has none."""
    counts = Counter()
    for part, staves in enumerate(score.parts):
        bars = [score.tracks[staff].bars[index] for staff in staves for index in bar_indices]
        for note in (note for bar in bars for voice in bar.voices for beat in voice for note in beat.notes):
            if not note.tie:
                counts[part] += 1
            if "legato" in note.slides:
                counts[part] -= 1
    return counts


def check_new_notes(original, notes, expected_counts):
    """Yields failures. A part that is silent throughout the original is exempt."""
    peaks = Counter()
    for note in original.notes:
        peaks[note.part] = max(peaks[note.part], note.volume)
    counts = Counter(note.part for note in notes)
    if any(counts[part] < count for part, count in expected_counts.items() if peaks[part]):
        yield "unreachable"
    if any(note.volume <= MIN_VOLUME_RATIO * peaks[note.part] for note in notes if peaks[note.part]):
        yield "inaudible"


def compare_notes(expected, actual, offset):
    """The names of the properties in which `actual`, `offset` ticks later, differs from `expected`."""
    candidates = defaultdict(list)
    for note in actual:
        candidates[note.part, note.key, note.tick - offset].append(note)
    differences = set()
    for note in expected:
        # Tuplets round to the MIDI grid, and a grace note at tick 0 cannot start early.
        matches = [match for delta in (0, -1, 1) for match in candidates[note.part, note.key, note.tick + delta]]
        if not matches and note.tick:
            differences.add("notes")
        elif matches:
            differences |= {
                name
                for name, tolerance in (("velocity", 0), ("tempo", 0), ("program", 0), ("volume", VOLUME_TOLERANCE))
                if all(abs(getattr(match, name) - getattr(note, name)) > tolerance for match in matches)
            }
    return differences


def check_continuation(song, original, bar_count, seed, model):
    (take,) = gtr_ctrl.continue_song(song, bar_count, seed=seed, model=model)
    result = perform_score(take.score)
    new_notes = [note for note in result.notes if note.tick >= original.end_tick]
    yield from check_new_notes(original, new_notes, count_note_onsets(take.score, [number - 1 for number in take.bars]))
    yield from (f"original {name}" for name in compare_notes(original.notes, result.notes, 0))


def check_form(song, original, bar_count, seed, model):
    # No tab marks these names, so the whole song is the section that returns.
    form = f"song inserted:{bar_count} song appended:1"
    (take,) = gtr_ctrl.continue_song(song, form=form, seed=seed, model=model)
    result = perform_score(take.score)
    starts = {text: tick for tick, text in reversed(result.markers) if tick >= original.end_tick}
    if starts.keys() != {"Inserted", "Song", "Appended"}:
        yield "unreachable"
        return
    # A pickup starts one short bar before the marker.
    offsets = (starts["Song"], starts["Song"] - original.first_bar_ticks)
    differences, offset = min(
        ((compare_notes(original.notes, result.notes, offset), offset) for offset in offsets),
        key=lambda pair: ("notes" in pair[0], len(pair[0])),
    )
    returned = [note for note in result.notes if starts["Song"] <= note.tick < starts["Appended"] - GRACE_NOTE_TICKS]
    if sum(note.tick + offset >= starts["Song"] - GRACE_NOTE_TICKS for note in original.notes) < len(returned):
        differences.add("extra notes")
    yield from (f"return {name}" for name in differences)
    yield from (f"original {name}" for name in compare_notes(original.notes, result.notes, 0))
    new_notes = [
        note for note in result.notes if starts["Inserted"] <= note.tick < offset or note.tick >= starts["Appended"]
    ]
    # The inserted section's last bar may hold the pickup, which is compared above.
    bar_indices = [*range(len(song.bars), len(song.bars) + bar_count - 1), len(take.score.bars) - 1]
    yield from check_new_notes(original, new_notes, count_note_onsets(take.score, bar_indices))


def print_totals(totals, song_count):
    outcomes = ", ".join(f"{name} {outcome} {count}" for (name, outcome), count in sorted(totals.items()))
    print(f"{song_count} songs: {outcomes}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tabs", type=Path)
    parser.add_argument("--songs", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--bars", type=int, default=2, help="new bars, and the length of the inserted section")
    parser.add_argument("--model")
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.tabs.rglob("*") if path.suffix.lower() in SUFFIXES)
    random.Random(arguments.seed).shuffle(paths)
    model, totals, song_count = gtr_ctrl.Model(arguments.model), Counter(), 0
    for path in paths:
        if song_count == arguments.songs:
            break
        try:
            song = gtr_ctrl.load(path)
            original = perform_score(song)
        except gtr_ctrl.GtrCtrlError:
            continue
        song_count += 1
        for name, check in (("continue", check_continuation), ("continue --form", check_form)):
            try:
                failures = sorted(check(song, original, arguments.bars, song_count, model))
            except gtr_ctrl.GtrCtrlError as error:
                print(f"{path}: {name}: refused: {error}", flush=True)
                totals[name, "refused"] += 1
                continue
            totals[name, "failed" if failures else "passed"] += 1
            if failures:
                print(f"{path}: {name}: {', '.join(failures)}", flush=True)
        if song_count % REPORT_INTERVAL == 0 and song_count < arguments.songs:
            print_totals(totals, song_count)
    print_totals(totals, song_count)


if __name__ == "__main__":
    main()
