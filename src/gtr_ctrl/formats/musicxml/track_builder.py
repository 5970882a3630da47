"""Build a Track from the events of one staff."""

import copy
from collections import Counter, defaultdict
from operator import attrgetter

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.musicxml.events import ChordEvent, NoteEvent, StaffEvents
from gtr_ctrl.formats.musicxml.instruments import UNKNOWN_PROGRAM
from gtr_ctrl.formats.musicxml.note_values import MIN_TICKS, find_durations
from gtr_ctrl.formats.musicxml.string_assignment import StringAssigner, find_tuning
from gtr_ctrl.score import MAX_VOICES, Bar, Beat, Duration, Track, TrackBar, replace
from gtr_ctrl.score.duration import split_into_durations
from gtr_ctrl.score.instruments import ACOUSTIC, BASS, DEFAULT_PROGRAMS, FIXED_PROGRAMS
from gtr_ctrl.score.lyrics import is_sung_beat
from gtr_ctrl.score.ties import split_into_tied_beats
from gtr_ctrl.score.tunings import DRUM_TUNING, MAX_BASS_PITCH

_DEFAULT_GRACE_DURATION = Duration(32)


class TrackBuilder:
    """After `build_track`, the public attributes describe the result."""

    def __init__(self, staff: StaffEvents, unsupported: set[str], beat_count: int) -> None:
        """`beat_count` is the number of beats in the song's earlier tracks."""
        self._staff, self._unsupported = staff, unsupported
        self._tuning = find_tuning(staff)
        open_pitches = tuple(pitch + staff.capo for pitch in self._tuning) if self._tuning else None
        self._has_frets = self._tuning is not None and staff.has_frets
        self._assigners = [StringAssigner(open_pitches, self._has_frets, unsupported) for _ in range(MAX_VOICES)]
        self._voice_indices = _rank_voices(staff.chords)
        self._tied_pitches: set[int] = set()  # of the ties that are open in any voice
        self.beat_count = beat_count
        self.dropped_count = 0
        self.needs_fingering = not staff.drums and not self._has_frets
        self.syllables: list[tuple[int, str]] = []  # the bar index and the text of each sung beat

    def build_track(self, bars: tuple[Bar, ...]) -> Track:
        staff = self._staff
        chords_by_bar: dict[int, list[ChordEvent]] = defaultdict(list)
        for chord in staff.chords:
            chords_by_bar[chord.bar_index] += _split_shared_strings(chord) if self._has_frets else [chord]
        track_bars = tuple(self._build_bar(chords_by_bar[index], bar) for index, bar in enumerate(bars))
        self.dropped_count += sum(assigner.dropped_count for assigner in self._assigners)
        mixer = replace(staff.mixer, program=self._choose_program())
        track = Track(staff.name, self._tuning or DRUM_TUNING, track_bars, drums=staff.drums, mixer=mixer)
        if self._tuning:
            return replace(track, capo=staff.capo)
        strings = [note.string for beat in track.distinct_beats for note in beat.notes]
        clefs = (12, 12) if staff.clef == "f" and not staff.drums else None
        return replace(track, tuning=(0,) * max([len(DRUM_TUNING), *strings]), clefs=clefs)

    def _choose_program(self) -> int | None:
        program = self._staff.mixer.program
        if self._staff.drums or not self._tuning or program != UNKNOWN_PROGRAM:
            return max(program, 0)
        return DEFAULT_PROGRAMS[BASS] if max(self._tuning) <= MAX_BASS_PITCH else FIXED_PROGRAMS[ACOUSTIC]

    def _build_bar(self, chords: list[ChordEvent], bar: Bar) -> TrackBar:
        voices: list[list[Beat]] = [[] for _ in range(MAX_VOICES)]
        ends = [0] * MAX_VOICES
        for voice_index, chord in self._distribute_chords(chords):
            beats = self._build_rests(ends[voice_index], chord.tick) + self._build_beats(chord, voice_index)
            voices[voice_index] += beats
            ends[voice_index] += sum(beat.ticks for beat in beats)
        for voice, end in zip(voices, ends, strict=True):
            if not bar.pickup and (voice or voice is voices[0]):
                voice += self._build_rests(end, bar.metre.ticks)
        while voices and not voices[-1]:
            voices.pop()
        return TrackBar(tuple(map(tuple, voices)))

    def _distribute_chords(self, chords: list[ChordEvent]) -> list[tuple[int, ChordEvent]]:
        """Return each chord with its voice index, in time order. A chord that overlaps its voice moves to another."""
        sounding_voices = {chord.voice for chord in chords if chord.notes}
        if not sounding_voices and not any(chord.effects for chord in chords):
            return []
        ends = [0] * MAX_VOICES
        latest_chords: dict[int, ChordEvent] = {}
        distributed: list[tuple[int, ChordEvent]] = []
        for chord in sorted(chords, key=lambda chord: (chord.tick, chord.ticks > 0, not chord.notes)):
            preferred_index = self._voice_indices.get(chord.voice, 0)
            if not chord.notes and (not chord.ticks or not (chord.effects or chord.voice in sounding_voices)):
                continue
            candidates = (preferred_index, *reversed(range(MAX_VOICES))) if chord.notes else (preferred_index,)
            is_free = [end < chord.tick + MIN_TICKS for end in ends]
            rest = latest_chords.get(preferred_index)
            if chord.notes and not is_free[preferred_index] and rest and not rest.notes:
                rest.ticks, is_free[preferred_index] = max(chord.tick - rest.tick, 0), True
            free_indices = [index for index in candidates if is_free[index]]
            if free_indices:
                index = preferred_index if is_free[preferred_index] else min(free_indices)
                ends[index], latest_chords[index] = chord.tick + chord.ticks, chord
                distributed.append((index, chord))
            elif chord.notes:
                self._unsupported.add(f"the note lengths of more than {MAX_VOICES} simultaneous voices")
                index, latest = max(latest_chords.items(), key=lambda item: item[1].tick)
                if latest.tick == chord.tick and chord.ticks:
                    latest.notes += chord.notes
                elif chord.ticks and chord.tick > latest.tick:
                    latest.ticks = chord.tick - latest.tick
                    ends[index], latest_chords[index] = chord.tick + chord.ticks, chord
                    distributed.append((index, chord))
                else:
                    self.dropped_count += len(chord.notes)
        return distributed

    def _build_rests(self, start: int, end: int) -> list[Beat]:
        if end - start < MIN_TICKS:
            return []
        durations = split_into_durations(start, end) or sorted(find_durations(end - start), key=attrgetter("ticks"))
        self._count_beats(len(durations))
        return [Beat(duration) for duration in durations]

    def _build_beats(self, chord: ChordEvent, voice_index: int) -> list[Beat]:
        assigner = self._assigners[voice_index]
        events = []
        for event in chord.notes:
            # A Score ties notes only within a voice. As a note of its own, the continuation would be a new attack.
            if event.stops_tie and event.pitch in self._tied_pitches and not assigner.is_continuation(event):
                self._unsupported.add("ties between voices")
            else:
                events.append(event)
        self._tied_pitches -= {event.pitch for event in chord.notes if event.stops_tie}
        self._tied_pitches |= {event.pitch for event in chord.notes if event.starts_tie}
        beat = Beat(chord.duration or _DEFAULT_GRACE_DURATION, assigner.assign_strings(events), **chord.effects)
        if voice_index == 0 and is_sung_beat(beat):
            self.syllables.append((chord.bar_index, chord.syllable))
        elif chord.syllable:
            self._unsupported.add("lyrics on tied notes, grace notes or lower voices")
        beats = [beat]
        if not beat.grace and beat.ticks != chord.ticks:
            beats = split_into_tied_beats(beat, find_durations(chord.ticks), self._staff.drums) if chord.ticks else []
        self._count_beats(len(beats))
        return beats

    def _count_beats(self, count: int) -> None:
        self.beat_count += count
        limits.check_limit("beats", self.beat_count)


def _split_shared_strings(chord: ChordEvent) -> list[ChordEvent]:
    """Return chords without two frets on one string. They overlap, so that each goes to another voice."""
    layers: dict[int, list[NoteEvent]] = defaultdict(list)
    string_counts: Counter[int | None] = Counter()
    for note in chord.notes:
        layers[string_counts[note.string] if note.string else 0].append(note)
        string_counts[note.string] += 1
    if len(layers) < 2 or not chord.ticks:
        return [chord]
    first_notes, *other_layers = layers.values()
    return [copy.replace(chord, notes=first_notes)] + [
        copy.replace(chord, notes=notes, effects={}, syllable="") for notes in other_layers
    ]


def _rank_voices(chords: list[ChordEvent]) -> dict[str, int]:
    """Return an index for each voice name, in numeric order. A voice with few notes is never the first."""
    counts = Counter(chord.voice for chord in chords if chord.notes)
    names = sorted(counts, key=lambda name: (len(name), name))
    max_count = max(counts.values(), default=0)
    if main_name := next((name for name in names if 4 * counts[name] >= max_count), None):
        names.insert(0, names.pop(names.index(main_name)))
    return {name: min(index, MAX_VOICES - 1) for index, name in enumerate(names)}
