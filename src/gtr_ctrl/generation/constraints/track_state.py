"""The position and the notes of one track while a bar is decoded. Constraints read this state and never modify it."""

from typing import Any, NamedTuple

from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS
from gtr_ctrl.tokenization.compact.header import Fretboard
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, REFERENCE_TUNING, TOKEN_IDS, TOKEN_TYPES, TOKEN_VALUES

FretsByString = dict[int, int]  # string index -> fret, the lowest string first; for drums, drum number -> 0
SustainedNotes = tuple[FretsByString, ...]  # per voice, the notes that a tie can continue

NOTE_TYPES = frozenset(("note", "tie", "drum"))
CHORD_TYPES = NOTE_TYPES | {"again"}  # token types that add notes to a beat
EFFECT_TYPES = frozenset(("note_effect", "chord_effect", "beat_effect"))
TRACK_BAR_TYPES = CHORD_TYPES | EFFECT_TYPES | {"duration", "voice"}  # all token types that constraints receive
DEAD_NOTE = TOKEN_IDS["note_effect"]["dead", True]
DEAD_CHORD = TOKEN_IDS["chord_effect"]["dead", True]


class FrettedBeat(NamedTuple):
    start_tick: int
    end_tick: int
    frets: FretsByString


class TrackBarState:
    """One track's partly decoded bar. `previous_notes` are the notes sustained at the end of the previous bar."""

    def __init__(
        self, fretboard: Fretboard, transposition: int, bar_ticks: int, previous_notes: SustainedNotes = ()
    ) -> None:
        self.bar_ticks = bar_ticks
        self.transposition = transposition
        self._open_string_offsets = fretboard.open_string_offsets
        self.open_pitches = {  # MIDI pitch by string index; empty for drums
            string_index: REFERENCE_TUNING[string_index] + offset + transposition
            for string_index, offset in fretboard.open_string_offsets.items()
        }
        self.is_drums = not self.open_pitches
        self.voice_index = 0
        self.first_voice_beats: list[FrettedBeat] = []
        self._previous_notes = previous_notes
        self._finished_voices: SustainedNotes = ()
        self._begin_voice()

    def _begin_voice(self) -> None:
        self.beat_count = 0  # in this voice, including the current beat
        self.start_tick = 0  # of the current beat
        self.end_tick = 0
        self.frets: FretsByString = {}  # of the current beat
        self.first_voice_frets: list[FretsByString] = []  # of the first voice's beats that overlap the current beat
        self.chord_tokens: list[int] = []  # the notes and dead-note effects of this voice's latest chord
        self.has_onset = False  # whether the current beat has a note that is not tied
        self.has_tie = False
        self.repeats_chord = False  # whether the current beat is an `again`; set by the caller that expands it
        self.earlier_onsets: list[FretsByString] = []  # the frets of this voice's earlier beats that have an onset
        self._tie_origins: FretsByString = {}
        has_previous_voice = self.voice_index < len(self._previous_notes)
        self._sustained = self._previous_notes[self.voice_index] if has_previous_voice else {}

    @property
    def sustained_notes(self) -> SustainedNotes:
        return (*self._finished_voices, self._sustained)

    @property
    def remaining_ticks(self) -> int:
        """Ticks from the end of the current beat to the bar line."""
        return self.bar_ticks - self.end_tick

    @property
    def pitches(self) -> list[int]:
        """The MIDI pitches of the current beat, the lowest string first. Not for drums."""
        return self.to_pitches(self.frets)

    def advance(self, token: int) -> None:
        """Apply one token. The caller expands `again` into `chord_tokens`."""
        token_type = TOKEN_TYPES[token]
        if token_type == "duration":
            self._begin_beat(DURATION_TICKS[token])
        elif token_type in NOTE_TYPES:
            if not self.frets:
                self.chord_tokens = []
            self.chord_tokens.append(token)
            if token_type == "tie":
                self.has_tie = True
            else:
                self.has_onset = True
            string_index, fret = self.get_position(token)
            self.frets[string_index] = self._sustained[string_index] = fret
        elif token_type == "voice":
            self._finished_voices = self.sustained_notes
            self.voice_index += 1
            self._begin_voice()
        elif token in (DEAD_NOTE, DEAD_CHORD):
            self.chord_tokens.append(token)
            muted_strings = list(self.frets)[-1:] if token == DEAD_NOTE else self.frets
            for string_index in muted_strings:
                self._sustained.pop(string_index, None)

    def _begin_beat(self, ticks: int) -> None:
        if self.has_onset:
            self.earlier_onsets.append(self.frets)
        self.has_onset = self.has_tie = self.repeats_chord = False
        self.start_tick = self.end_tick
        self.end_tick += ticks
        self.beat_count += 1
        self._tie_origins = self._sustained
        self._sustained = {}
        self.frets = {}
        if self.voice_index == 0:
            self.first_voice_beats.append(FrettedBeat(self.start_tick, self.end_tick, self.frets))
        else:
            self.first_voice_frets = [
                beat.frets
                for beat in self.first_voice_beats
                if beat.start_tick < self.end_tick and beat.end_tick > self.start_tick
            ]

    def get_position(self, token: int) -> tuple[int, Any]:
        """Return the string index and the fret of a note, tie or drum token. A tie without an origin has fret None."""
        token_type = TOKEN_TYPES[token]
        value = TOKEN_VALUES[token]
        if token_type == "note":
            string_index, semitones = value
            return string_index, semitones - self._open_string_offsets[string_index]
        if token_type == "tie":
            return value, self._tie_origins.get(value)
        return value, 0

    def get_frets_after(self, token: int) -> FretsByString:
        """Return the frets that the current beat would have after a token of CHORD_TYPES."""
        if token == AGAIN:
            return dict([self.get_position(note) for note in self.chord_tokens if TOKEN_TYPES[note] in NOTE_TYPES])
        string_index, fret = self.get_position(token)
        return {**self.frets, string_index: fret}

    def get_pitch(self, token: int) -> int:
        """Return the MIDI pitch of a note or tie token."""
        string_index, fret = self.get_position(token)
        pitch: int = self.open_pitches[string_index] + fret
        return pitch

    def get_pitches_after(self, token: int) -> list[int]:
        """Return `get_frets_after(token)` as MIDI pitches, the lowest string first. Not for drums."""
        return self.to_pitches(self.get_frets_after(token))

    def to_pitches(self, frets: FretsByString) -> list[int]:
        return [self.open_pitches[string_index] + fret for string_index, fret in frets.items()]
