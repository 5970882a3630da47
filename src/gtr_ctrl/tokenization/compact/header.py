"""The header of a token sequence: global controls, the tracks and their tunings, the tempo and the metre.

    header = `start` genre? place? shift (instrument tuning? sound? role? presence?)+ tempo beats unit
    tuning = named_tuning lift? | strings lift+

vocabulary.py describes each token type.
"""

from collections.abc import Generator
from functools import cache
from statistics import median_low
from typing import NamedTuple

from gtr_ctrl.score import Metre
from gtr_ctrl.score.instruments import DRUMS
from gtr_ctrl.score.tunings import BASS_TUNINGS, TUNINGS, identify_tuning
from gtr_ctrl.tokenization.compact.vocabulary import (
    MASK_BY_TYPE,
    MAX_TRACKS,
    REFERENCE_TUNING,
    START,
    STEPS,
    TOKEN_IDS,
    TOKEN_TYPES,
    TOKEN_VALUES,
    TUNING_OFFSETS,
    get_token_mask,
)

# A coroutine that yields the bitmask of the tokens that may follow, and is sent the next token.
type _HeaderRule[Result] = Generator[int, int, Result]


class TrackHeader(NamedTuple):
    """The controls for one track. None means unspecified."""

    instrument: str
    tuning: tuple[int, ...] = ()  # MIDI pitches of the open strings, including the capo; empty for drums
    midi_program: int | None = None
    presence: str | None = None  # how many of the next 16 bars the track plays in
    role: str | None = None

    def to_named_features(self) -> dict[str, int]:
        """Return keywords for `make_feature_row`."""
        instrument_index = list(TOKEN_IDS["instrument"]).index(self.instrument)
        presence_value_count = len(TOKEN_IDS["presence"]) + 1
        presence = _encode_category("presence", self.presence)
        return {
            "instrument_and_presence": instrument_index * presence_value_count + presence + 1,
            "tuning": _encode_category("tuning", get_fretboard(self.tuning, 0).tuning_name),
            "role": _encode_category("role", self.role),
        }


class Header(NamedTuple):
    """The controls for a whole sequence."""

    tracks: tuple[TrackHeader, ...]
    global_transposition: int  # semitones from standard tuning to the song's; notes are encoded as if it were 0
    tempo: int
    metre: Metre
    genre: int | None = None  # an index into the model's genres
    song_position: str | None = None  # where in a song the first bar is
    unprompted_tracks: tuple[TrackHeader, ...] = ()  # further tracks that may play, but have no header tokens

    @property
    def all_tracks(self) -> tuple[TrackHeader, ...]:
        return self.tracks + self.unprompted_tracks


class Fretboard:
    """Maps one tuning's strings and frets to note tokens.

    A string index is an index into REFERENCE_TUNING. A string number is the Score's: 1 is the track's highest string.
    """

    def __init__(self, tuning: tuple[int, ...], transposition: int) -> None:
        self.tuning_name, _ = identify_tuning(tuning) or ("", 0)
        self.first_string_index = 0
        if self.tuning_name in BASS_TUNINGS:
            self.first_string_index = 1 if len(tuning) == 6 else 2
        # String index -> semitones from the reference string to the open string.
        self.open_string_offsets = {
            string_index: wrap_transposition(pitch - transposition - REFERENCE_TUNING[string_index])
            for string_index, pitch in enumerate(tuning, self.first_string_index)
        }
        string_masks = {
            string_index: get_token_mask("note", [(string_index, step) for step in range(offset, STEPS.stop)])
            | 1 << TOKEN_IDS["tie"][string_index]
            for string_index, offset in self.open_string_offsets.items()
        }
        # String index -> the note and tie tokens of all higher strings. The masks are disjoint, so sum is union.
        self.higher_string_masks = {
            string_index: sum(mask for other_index, mask in string_masks.items() if other_index < string_index)
            for string_index in string_masks
        }
        self.note_mask = sum(string_masks.values()) if tuning else MASK_BY_TYPE["drum"]
        self.missing_note_mask = (MASK_BY_TYPE["note"] | MASK_BY_TYPE["tie"] | MASK_BY_TYPE["drum"]) ^ self.note_mask

    def get_note_token(self, string_number: int, fret: int, tie: bool) -> int | None:
        """Return the note or tie token, or None if `fret` is outside the vocabulary."""
        string_index = string_number - 1 + self.first_string_index
        if tie:
            return TOKEN_IDS["tie"][string_index]
        if fret < 0:
            return None
        return TOKEN_IDS["note"].get((string_index, self.open_string_offsets[string_index] + fret))

    def get_string_number(self, string_index: int) -> int:
        return string_index + 1 - self.first_string_index


get_fretboard = cache(Fretboard)


def wrap_transposition(semitones: int) -> int:
    """Reduce `semitones` by octaves to the range -6 to 5."""
    return (semitones + 6) % 12 - 6


def get_tuning_transposition(tuning: tuple[int, ...]) -> int:
    """Return the semitones from standard pitch to `tuning`."""
    if identified := identify_tuning(tuning):
        _, semitones = identified
        return semitones
    return median_low(pitch - reference for pitch, reference in zip(tuning, REFERENCE_TUNING, strict=False))


def get_tuning_offset_token(semitones: int) -> int:
    """Return the `lift` token for `semitones`, shifted by octaves into TUNING_OFFSETS if necessary."""
    while semitones not in TUNING_OFFSETS:
        semitones += 12 if semitones < 0 else -12
    return TOKEN_IDS["lift"][semitones]


def encode_tuning(tuning: tuple[int, ...], transposition: int) -> list[int]:
    """Return the tokens of `tuning`, relative to the global `transposition`."""
    if identified := identify_tuning(tuning):
        name, semitones = identified
        tokens = [TOKEN_IDS["tuning"][name]]
        if semitones != transposition:
            tokens.append(get_tuning_offset_token(semitones - transposition))
        return tokens
    offsets = (pitch - transposition - reference for pitch, reference in zip(tuning, REFERENCE_TUNING, strict=False))
    return [TOKEN_IDS["strings"][len(tuning)], *map(get_tuning_offset_token, offsets)]


def encode_header(header: Header) -> list[int]:
    """Return the tokens of `header`, beginning with `start`."""
    tokens = [START]
    tokens += _encode_optional("genre", header.genre)
    tokens += _encode_optional("place", header.song_position)
    tokens.append(TOKEN_IDS["shift"][header.global_transposition])
    for track in header.tracks:
        tokens.append(TOKEN_IDS["instrument"][track.instrument])
        if track.tuning:
            tokens += encode_tuning(track.tuning, header.global_transposition)
        tokens += _encode_optional("sound", track.midi_program)
        tokens += _encode_optional("role", track.role)
        tokens += _encode_optional("presence", track.presence)
    tokens.append(TOKEN_IDS["tempo"][header.tempo])
    tokens.append(TOKEN_IDS["beats"][header.metre.beats])
    tokens.append(TOKEN_IDS["unit"][header.metre.unit])
    return tokens


def parse_header() -> _HeaderRule[Header]:
    """Parse the tokens after `start`."""
    genre = song_position = None
    token = yield MASK_BY_TYPE["genre"] | MASK_BY_TYPE["place"] | MASK_BY_TYPE["shift"]
    if TOKEN_TYPES[token] == "genre":
        genre = TOKEN_VALUES[token]
        token = yield MASK_BY_TYPE["place"] | MASK_BY_TYPE["shift"]
    if TOKEN_TYPES[token] == "place":
        song_position = TOKEN_VALUES[token]
        token = yield MASK_BY_TYPE["shift"]
    transposition = TOKEN_VALUES[token]
    tracks: list[TrackHeader] = []
    token = yield MASK_BY_TYPE["instrument"]
    while TOKEN_TYPES[token] == "instrument":
        closing_mask = MASK_BY_TYPE["tempo"]
        if len(tracks) + 1 < MAX_TRACKS:
            closing_mask |= MASK_BY_TYPE["instrument"]
        track, token = yield from _parse_track_header(TOKEN_VALUES[token], transposition, closing_mask)
        tracks.append(track)
    beats_token = yield MASK_BY_TYPE["beats"]
    unit_token = yield MASK_BY_TYPE["unit"]
    metre = Metre(TOKEN_VALUES[beats_token], TOKEN_VALUES[unit_token])
    return Header(tuple(tracks), transposition, TOKEN_VALUES[token], metre, genre, song_position)


def _parse_track_header(instrument: str, transposition: int, closing_mask: int) -> _HeaderRule[tuple[TrackHeader, int]]:
    """Parse the tokens after `instrument`. Return the track and the token from `closing_mask` that follows it."""
    after_role = MASK_BY_TYPE["presence"] | closing_mask
    after_program = MASK_BY_TYPE["role"] | after_role
    if instrument == DRUMS:
        track = TrackHeader(instrument)
        token = yield after_role
    else:
        tuning, token = yield from _parse_tuning(transposition, MASK_BY_TYPE["sound"] | after_program)
        track = TrackHeader(instrument, tuning)
    if TOKEN_TYPES[token] == "sound":
        track = track._replace(midi_program=TOKEN_VALUES[token])
        token = yield after_program
    if TOKEN_TYPES[token] == "role":
        track = track._replace(role=TOKEN_VALUES[token])
        token = yield after_role
    if TOKEN_TYPES[token] == "presence":
        track = track._replace(presence=TOKEN_VALUES[token])
        token = yield closing_mask
    return track, token


def _parse_tuning(transposition: int, closing_mask: int) -> _HeaderRule[tuple[tuple[int, ...], int]]:
    """Return the open pitches and the token from `closing_mask` that follows them."""
    token = yield MASK_BY_TYPE["tuning"] | MASK_BY_TYPE["strings"]
    if TOKEN_TYPES[token] == "tuning":
        pitches = list(TUNINGS[TOKEN_VALUES[token]])
        token = yield MASK_BY_TYPE["lift"] | closing_mask
        if TOKEN_TYPES[token] == "lift":
            transposition += TOKEN_VALUES[token]
            token = yield closing_mask
    else:
        pitches = []
        for reference_pitch in REFERENCE_TUNING[: TOKEN_VALUES[token]]:
            offset_token = yield MASK_BY_TYPE["lift"]
            pitches.append(reference_pitch + TOKEN_VALUES[offset_token])
        token = yield closing_mask
    return tuple(pitch + transposition for pitch in pitches), token


def _encode_optional(token_type: str, value: object) -> list[int]:
    """Return the token for `value` in a list, which is empty if there is no such token."""
    return [TOKEN_IDS[token_type][value]] if value in TOKEN_IDS[token_type] else []


def _encode_category(token_type: str, value: str | None) -> int:
    """Return the feature value for `value`: 1 + its index among the values of `token_type`, or 0 if unspecified."""
    return list(TOKEN_IDS[token_type]).index(value) + 1 if value else 0
