"""The playability rules, implemented independently of the constraints and checked on what alphaTab reads."""

from collections import defaultdict

from tests.oracles.alphatab import DRIFT

WHOLE_NOTE_TICKS = 3840


def find_rule_violations(song):
    """Yield a description of each violation in an OracleSong."""
    yield from _find_incomplete_bars(song)
    notes_by_track_bar = defaultdict(list)
    for note in song.notes:
        if not song.staves[note.staff]["drums"] and not 0 <= note.fret <= 24:
            yield f"{note} is outside frets 0 to 24"
        if note.length:
            notes_by_track_bar[note.staff, note.bar].append(note)
    for (track_index, bar_index), notes in notes_by_track_bar.items():
        for onset in {note.onset for note in notes}:
            sounding = [note for note in notes if note.onset <= onset < note.onset + note.length - DRIFT]
            frets = [note.fret for note in sounding if note.fret > 0]
            if song.staves[track_index]["drums"]:
                if len(sounding) > 4 or not all(35 <= note.pitch <= 81 for note in sounding):
                    yield f"drum hit {sounding} has over 4 notes, or one outside General MIDI"
            elif len({note.string for note in sounding}) < len(sounding):
                yield f"two notes share a string in track {track_index}, bar {bar_index}"
            elif frets and max(frets) - min(frets) >= 5:
                yield f"frets {frets} span more than 5 frets"
    for bar_index in set(range(len(song.bars))) - {bar_index for _, bar_index in notes_by_track_bar}:
        yield f"bar {bar_index} is silent"


def _find_incomplete_bars(song):
    for track_index, staff in enumerate(song.staves):
        for bar_index, (bar, voice_ticks) in enumerate(zip(song.bars, staff["lengths"], strict=True)):
            beats, unit = bar["metre"]
            bar_ticks = WHOLE_NOTE_TICKS * beats // unit
            if not voice_ticks or any(not 0 <= bar_ticks - ticks <= 4 * DRIFT for ticks in voice_ticks):
                yield f"track {track_index}, bar {bar_index} is not full"


def find_orphan_ties(score):
    """Yield each tied note without an origin. It reads the Score, because alphaTab silently unties such notes."""
    for track in score.tracks:
        for voice_index in range(2):
            tie_origins = set()
            for bar in track.bars:
                if voice_index >= len(bar.voices):
                    tie_origins = set()
                    continue
                for beat in bar.voices[voice_index]:
                    yield from (note for note in beat.notes if note.tie and (note.string, note.fret) not in tie_origins)
                    tie_origins = {(note.string, note.fret) for note in beat.notes if not note.dead}
