"""Encode and decode one track's bar. The encoding depends on nothing outside the bar, so equal bars have equal tokens.

    track_bar = beat+ (`voice` beat+)*
    beat = duration (chord | `again`)? beat_effect*
    chord = (note note_effect*)+ chord_effect*

The beats of each voice fill the bar exactly. A chord's notes ascend from the lowest string or drum number.
"""

from functools import lru_cache
from typing import Any

import msgspec

from gtr_ctrl.score import MAX_VOICES, Beat, Note, TrackBar
from gtr_ctrl.score.duration import split_into_durations
from gtr_ctrl.tokenization.compact.effects import decode_effects, encode_beat_effects, encode_note_effects
from gtr_ctrl.tokenization.compact.header import Fretboard
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, CHORD_EFFECTS, TOKEN_IDS, TOKEN_TYPES, TOKEN_VALUES, VOICE

TokenIds = tuple[int, ...]

DURATION_TICKS = {token: duration.ticks for duration, token in TOKEN_IDS["duration"].items()}
# Reversed, so that the first token wins among durations of equal length.
_DURATION_TOKEN_BY_TICKS = {ticks: token for token, ticks in reversed(DURATION_TICKS.items())}
_CHORD_EFFECT_BY_NOTE_EFFECT = {
    TOKEN_IDS["note_effect"][effect]: TOKEN_IDS["chord_effect"][effect] for effect in CHORD_EFFECTS
}
_DRUM_STRING_COUNT = 6


class ParsedTrackBar:
    """One track's bar, as the grammar parsed it. The grammar interns instances, so they compare by identity."""

    __slots__ = ("beats_by_tick", "context", "harmony", "note_mask", "onsets", "root", "ticks", "tokens", "voices")

    def __init__(self, ticks: int) -> None:
        self.ticks = ticks
        self.tokens: TokenIds = ()
        self.note_mask = 0  # bitmask of its note, tie and drum tokens
        self.root = 0  # MIDI pitch of its first note
        self.context = 0  # its last tokens, packed as an n-gram context
        # For each beat: the duration token, the chord with `again` resolved, and the beat effects.
        self.voices: list[list[tuple[int, TokenIds, TokenIds]]] = []
        # The remaining attributes describe the beats of the first voice.
        self.beats_by_tick: dict[int, TokenIds] = {}  # onset -> the beat's tokens
        self.onsets: list[int] = []
        self.harmony: list[tuple[int, int]] = []  # the lowest note token, and a bitmask of the pitch classes


class _BeatTokens(msgspec.Struct, frozen=True, gc=False):
    duration: int  # 0 if the vocabulary has no duration of this length
    chord: TokenIds = ()
    effects: TokenIds = ()


class BarEncoder:
    """Encodes the bars of one track. Songs are repetitive, so it memoizes bars and beats."""

    def __init__(self, fretboard: Fretboard) -> None:
        self._fretboard = fretboard
        self._bar_cache: dict[tuple[TrackBar, int], TokenIds] = {}
        self._beat_cache: dict[Beat, _BeatTokens] = {}

    def encode_bar(self, bar: TrackBar, ticks: int) -> TokenIds:
        """Return the tokens, or () for a silent bar. Voices are padded with rests or truncated to last `ticks`."""
        tokens = self._bar_cache.get((bar, ticks))
        if tokens is None:
            tokens = ()
            for voice in bar.voices[:MAX_VOICES]:
                if voice_tokens := self._encode_voice(voice, ticks):
                    tokens = (*tokens, VOICE, *voice_tokens) if tokens else tuple(voice_tokens)
            self._bar_cache[bar, ticks] = tokens
        return tokens

    def encode_first_beat(self, beat: Beat) -> list[int]:
        """Return the duration and chord tokens of a bar that starts with `beat`, or [] if either is missing."""
        encoded = self._encode_beat(beat)
        return [encoded.duration, *encoded.chord] if encoded.duration and encoded.chord else []

    def _encode_voice(self, voice: tuple[Beat, ...], bar_ticks: int) -> list[int]:
        """Return [] if the voice has no note."""
        tokens: list[int] = []
        previous_chord: TokenIds = ()
        for beat in self._fit_beats_to_bar(voice, bar_ticks):
            tokens.append(beat.duration)
            if chord := beat.chord:
                tokens += (AGAIN,) if chord == previous_chord and len(chord) > 1 else chord
                tokens += beat.effects
                previous_chord = chord
        return tokens if previous_chord else []

    def _fit_beats_to_bar(self, voice: tuple[Beat, ...], bar_ticks: int) -> list[_BeatTokens]:
        """Return beats that last exactly `bar_ticks`. The first beat that does not fit is shortened."""
        beats: list[_BeatTokens] = []
        tick = 0
        truncated_beat = None
        for beat in voice:
            if beat.grace:
                continue
            encoded = self._beat_cache.get(beat) or self._beat_cache.setdefault(beat, self._encode_beat(beat))
            if not encoded.duration or tick + DURATION_TICKS[encoded.duration] > bar_ticks:
                truncated_beat = encoded
                break
            beats.append(encoded)
            tick += DURATION_TICKS[encoded.duration]
        if tick == bar_ticks:
            return beats

        durations = split_into_durations(tick, bar_ticks)
        if durations is None and bar_ticks - tick in _DURATION_TOKEN_BY_TICKS:
            padding = [_BeatTokens(_DURATION_TOKEN_BY_TICKS[bar_ticks - tick])]
        else:
            while durations is None:  # drop the beats of an incomplete tuplet
                tick -= DURATION_TICKS[beats.pop().duration]
                truncated_beat = None
                durations = split_into_durations(tick, bar_ticks)
            padding = [_BeatTokens(TOKEN_IDS["duration"][duration]) for duration in durations]
        if truncated_beat and padding:
            padding[0] = msgspec.structs.replace(truncated_beat, duration=padding[0].duration)
        return beats + padding

    def _encode_beat(self, beat: Beat) -> _BeatTokens:
        duration = TOKEN_IDS["duration"].get(beat.duration) or _DURATION_TOKEN_BY_TICKS.get(beat.duration.ticks, 0)
        return _BeatTokens(duration, _encode_chord(beat.notes, self._fretboard), encode_beat_effects(beat))


@lru_cache(maxsize=8192)  # chords recur across songs
def _encode_chord(notes: tuple[Note, ...], fretboard: Fretboard) -> TokenIds:
    is_drum = not fretboard.open_string_offsets
    effects_by_note: dict[int, TokenIds] = {}
    for note in sorted(notes, key=lambda note: note.fret if is_drum else -note.string):
        if is_drum:
            token = TOKEN_IDS["drum"].get(note.fret)
        else:
            token = fretboard.get_note_token(note.string, note.fret, note.tie)
        if token is not None:
            effects_by_note.setdefault(token, encode_note_effects(note, is_drum))
    if not any(effects_by_note.values()):
        return tuple(effects_by_note)
    # An effect that every note has is written once, as a chord effect.
    shared_effects = set(_CHORD_EFFECT_BY_NOTE_EFFECT).intersection(*effects_by_note.values())
    chord = [
        token
        for note_token, effects in effects_by_note.items()
        for token in (note_token, *effects)
        if token not in shared_effects
    ]
    return (*chord, *sorted([_CHORD_EFFECT_BY_NOTE_EFFECT[effect] for effect in shared_effects]))


def decode_chord(chord: TokenIds, fretboard: Fretboard, last_frets: dict[int, int]) -> tuple[Note, ...]:
    """Return the notes, highest string first. `last_frets` maps a string number to the fret that a tie continues."""
    chord_effects = [TOKEN_VALUES[token] for token in chord if TOKEN_TYPES[token] == "chord_effect"]
    notes_with_effects: list[tuple[int, list[tuple[str, Any]]]] = []
    effects: list[tuple[str, Any]] = []
    for token in chord:
        if TOKEN_TYPES[token] == "note_effect":
            effects.append(TOKEN_VALUES[token])
        elif TOKEN_TYPES[token] != "chord_effect":
            effects = chord_effects.copy()
            notes_with_effects.append((token, effects))
    notes = []
    for note_index, (token, effects) in enumerate(notes_with_effects):
        if TOKEN_TYPES[token] == "drum":
            string_number = max(_DRUM_STRING_COUNT, len(notes_with_effects)) - note_index
            fret = TOKEN_VALUES[token]
        elif TOKEN_TYPES[token] == "tie":
            string_number = fretboard.get_string_number(TOKEN_VALUES[token])
            fret = last_frets.get(string_number, 0)
            effects.append(("tie", True))
        else:
            string_index, step = TOKEN_VALUES[token]
            string_number = fretboard.get_string_number(string_index)
            fret = step - fretboard.open_string_offsets[string_index]
        notes.append(Note(string_number, fret, **decode_effects(effects, fret)))
    return tuple(reversed(notes))


def decode_track_bar(bar: ParsedTrackBar, fretboard: Fretboard, last_frets: list[dict[int, int]]) -> TrackBar:
    """Decode `bar` and update `last_frets`, which maps a string number to its latest fret for each voice."""
    voices = []
    for voice, voice_frets in zip(bar.voices, last_frets, strict=False):
        beats = []
        for duration, chord, effect_tokens in voice:
            notes = decode_chord(chord, fretboard, voice_frets)
            voice_frets.update({note.string: note.fret for note in notes})
            effects = decode_effects([TOKEN_VALUES[token] for token in effect_tokens])
            beats.append(Beat(TOKEN_VALUES[duration], notes, **effects))
        voices.append(tuple(beats))
    return TrackBar(tuple(voices))
