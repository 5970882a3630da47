"""Constrained decoding of one bar: token masks force the original tokens, except at the beats with a `BeatEdit`."""

from collections.abc import Generator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from gtr_ctrl.generation.constraints.base import ConstraintSet
from gtr_ctrl.generation.constraints.playability import PlayabilityConstraint
from gtr_ctrl.generation.constraints.track_state import TrackBarState
from gtr_ctrl.score import QUARTER, Beat, Duration, Note, Track, TrackBar, replace
from gtr_ctrl.score.duration import split_into_durations
from gtr_ctrl.score.harmony import to_pitch_class_set
from gtr_ctrl.score.playability import MAX_FRET, MAX_SPAN, is_playable_chord
from gtr_ctrl.tokenization.bitsets import to_bitmask
from gtr_ctrl.tokenization.compact.bar_encoding import BarEncoder, TokenIds
from gtr_ctrl.tokenization.compact.header import Fretboard
from gtr_ctrl.tokenization.compact.vocabulary import AGAIN, DURATIONS, TOKEN_IDS, VOICE
from gtr_ctrl.transforms.variation_edits import BeatEdit, Position, VariedBeat, find_main_voice

# Yields the bitmask of the tokens that may come next, and is sent the chosen token.
type MaskSteps[Result] = Generator[int, int, Result]

_NO_EDIT = BeatEdit()
_MAX_BEAT_COUNT = 48  # in a varied voice
_MAX_INTERVAL = 7  # semitones from a note to its replacement
_MAX_OPEN_POSITION_FRET = 7
_MIN_NEW_TICKS = QUARTER // 4  # of a new duration, unless the original has shorter ones
_DURATION_BY_TICKS = {(duration.tuplet, duration.ticks): duration for duration in DURATIONS if duration.dots < 2}


class TrackEncoding(NamedTuple):
    """A track with a fretboard or drums, and its encoding."""

    track: Track
    fretboard: Fretboard
    transposition: int
    encoder: BarEncoder

    def list_model_voices(self, bar: TrackBar) -> list[tuple[Beat, ...]]:
        """Return the voices as the model reads them: the main voice first, and with no tie that leaves the voice."""
        main_index = find_main_voice(bar)
        voices = []
        for voice in (bar.voices[main_index], *bar.voices[:main_index], *bar.voices[main_index + 1 :]):
            beats, sounding_strings = [], set()
            for beat in voice:
                if not beat.grace:
                    notes = [replace(note, tie=note.tie and note.string in sounding_strings) for note in beat.notes]
                    beats.append(replace(beat, notes=tuple(notes)))
                    sounding_strings = {note.string for note in notes if not note.dead and self.has_token(note)}
            voices.append(tuple(beats))
        return voices

    def has_token(self, note: Note) -> bool:
        return self.get_token((note.string, note.fret)) is not None

    def get_token(self, position: Position) -> int | None:
        string, fret = position
        return TOKEN_IDS["drum"].get(fret) if self.track.drums else self.fretboard.get_note_token(string, fret, False)

    def is_variable(self, voice: Sequence[Beat], bar_ticks: int) -> bool:
        """Return whether `voice` has notes, and tokens that represent each of its beats."""
        voice_ticks = sum(beat.ticks for beat in voice)
        return (
            len(voice) <= _MAX_BEAT_COUNT
            and (
                voice_ticks == bar_ticks
                or (voice_ticks < bar_ticks and bool(split_into_durations(voice_ticks, bar_ticks)))
            )
            and any(beat.notes for beat in voice)
            and not (self.track.drums and any(len({n.fret for n in beat.notes}) < len(beat.notes) for beat in voice))
            and all(beat.duration in TOKEN_IDS["duration"] and all(map(self.has_token, beat.notes)) for beat in voice)
        )


def force_tokens(tokens: Sequence[int]) -> MaskSteps[None]:
    for token in tokens:
        yield 1 << token


class VariationBarDecoder:
    """Decodes one bar of `encoding` with `edits` applied to the first of `voices`. Use one instance per bar.

    New notes come from `pitch_classes`; with None, the pitches are kept. A drum track uses the drums that it has.
    """

    def __init__(
        self,
        encoding: TrackEncoding,
        voices: Sequence[tuple[Beat, ...]],
        bar_ticks: int,
        edits: Mapping[int, BeatEdit],
        pitch_classes: int | None,
    ) -> None:
        self._encoding = encoding
        self._bar_ticks = bar_ticks
        self._edits = edits
        self._pitch_classes = pitch_classes
        rests = split_into_durations(sum(beat.ticks for beat in voices[0]), bar_ticks) or ()
        self._beats = (*voices[0], *map(Beat, rests))
        self._other_voices = TrackBar(tuple(voices[1:]))
        state = TrackBarState(encoding.fretboard, encoding.transposition, bar_ticks)
        self._playability = ConstraintSet(state, [PlayabilityConstraint(state, encoding.track.capo)])
        self._previous_chord: TokenIds = ()

    def decode(self) -> MaskSteps[list[VariedBeat]]:
        """Yield the masks from the track's first duration to its last note."""
        end_ticks = list(accumulate(beat.ticks for beat in self._beats))
        varied_beats = []
        tick = 0
        remainder: Duration | None = None  # the duration of a beat whose onset has moved
        for index, beat in enumerate(self._beats):
            if tick >= end_ticks[index]:  # it was merged into the previous beat
                continue
            duration, remainder = remainder or beat.duration, None
            edit, next_edit = self._edits.get(index, _NO_EDIT), self._edits.get(index + 1, _NO_EDIT)
            divisions: dict[Duration, Duration | None] = {}
            if next_edit.moves_onset and self._beats[index + 1].duration.tuplet == duration.tuplet:
                divisions = self._list_divisions(duration, self._beats[index + 1].ticks, next_edit.may_merge)
            elif edit.is_split:
                divisions = self._list_divisions(duration, 0, may_merge=False)
            duration = yield from self._choose_duration(list(divisions) or [duration])
            remainder = divisions.get(duration)
            positions = yield from self._decode_chord(index, edit.changes_pitch, must_differ=True)
            varied_beats.append(VariedBeat(index, duration, positions))
            tick += duration.ticks
            if remainder and not next_edit.moves_onset:
                yield from self._choose_duration([remainder])
                positions = yield from self._decode_chord(index, not any(n.dead for n in beat.notes), must_differ=False)
                varied_beats.append(VariedBeat(index, remainder, positions, is_inserted=True))
                tick, remainder = tick + remainder.ticks, None
        if other_tokens := self._encoding.encoder.encode_bar(self._other_voices, self._bar_ticks):
            yield from force_tokens((VOICE, *other_tokens))
        return varied_beats

    def _list_divisions(self, duration: Duration, next_ticks: int, may_merge: bool) -> dict[Duration, Duration | None]:
        """Map each other duration that can start the time of `duration` and `next_ticks` to the one that ends it."""
        total_ticks = duration.ticks + next_ticks
        min_ticks = min(_MIN_NEW_TICKS, duration.ticks, next_ticks or duration.ticks)
        if self._pitch_classes is None and total_ticks <= 2 * min_ticks:  # no note may be dropped, so one is shortened
            min_ticks //= 2
        divisions = {}
        for (tuplet, ticks), first in _DURATION_BY_TICKS.items():
            if tuplet != duration.tuplet or ticks == duration.ticks or ticks < min_ticks:
                continue
            second = _DURATION_BY_TICKS.get((tuplet, total_ticks - ticks))
            is_valid = second.ticks >= min_ticks if second else may_merge and ticks == total_ticks
            if is_valid and self._playability.is_allowed(TOKEN_IDS["duration"][first]):
                divisions[first] = second
        return divisions

    def _choose_duration(self, durations: Sequence[Duration]) -> MaskSteps[Duration]:
        return (yield from self._choose({TOKEN_IDS["duration"][duration]: duration for duration in durations}))

    def _choose[Value](self, values_by_token: Mapping[int, Value]) -> MaskSteps[Value]:
        token = yield to_bitmask(values_by_token)
        self._playability.advance(token)
        return values_by_token[token]

    def _force_tokens(self, tokens: Sequence[int]) -> MaskSteps[None]:
        for token in tokens:
            yield from self._choose({token: None})

    def _decode_chord(self, index: int, is_new: bool, must_differ: bool) -> MaskSteps[tuple[Position, ...] | None]:
        """Return the new positions, or None if the beat keeps its notes."""
        beat, track = self._beats[index], self._encoding.track
        if not is_new or self._pitch_classes is None:
            chord = tuple(self._encoding.encoder.encode_first_beat(beat)[1:])
            yield from self._force_tokens((AGAIN,) if chord == self._previous_chord and len(chord) > 1 else chord)
            self._previous_chord = chord or self._previous_chord
            return None
        originals = sorted(((note.string, note.fret) for note in beat.notes), key=self._get_token_order)
        # A full chord keeps its harmony and gets another top note. A single note or a power chord moves as a whole.
        is_full_chord = to_pitch_class_set(track.pitch(*position) for position in originals).bit_count() > 2
        kept_count = len(originals) - 1 if is_full_chord or track.drums or len(originals) > 3 else 0
        positions: list[Position] = []
        for note_index, original in enumerate(originals):
            candidates = []
            if note_index >= kept_count:
                is_first_choice = note_index == kept_count
                candidates = self._list_positions(index, positions, originals, is_first_choice)
                if is_first_choice and must_differ:
                    candidates = [other for other in candidates if track.pitch(*other) != track.pitch(*original)]
            tokens = {
                token: position
                for position in candidates
                if (token := self._encoding.get_token(position)) is not None and self._playability.is_allowed(token)
            }
            if not tokens and positions == originals[:note_index]:
                tokens = {self._encoding.get_token(original) or 0: original}
            if not tokens:
                break
            positions.append((yield from self._choose(tokens)))
        notes = [Note(*position, palm_mute=beat.notes[-1].palm_mute) for position in positions]
        self._previous_chord = tuple(self._encoding.encoder.encode_first_beat(Beat(beat.duration, tuple(notes)))[1:])
        yield from self._force_tokens(self._previous_chord[len(positions) :])
        return tuple(positions)

    def _get_token_order(self, position: Position) -> int:
        string, fret = position
        return fret if self._encoding.track.drums else -string

    def _list_positions(
        self, index: int, chosen: Sequence[Position], originals: Sequence[Position], is_first_choice: bool
    ) -> list[Position]:
        """Return the candidates for the note after `chosen`, in the beat `index` whose notes were `originals`."""
        track, pitch_classes = self._encoding.track, self._pitch_classes or 0
        original = originals[len(chosen)]
        if track.drums:
            drums = {note.fret for beat in track.distinct_beats for note in beat.notes}
            return [(original[0], drum) for drum in sorted(drums) if not chosen or drum > chosen[-1][1]]
        if is_first_choice:
            lowest_string = chosen[-1][0] - 1 if chosen else len(track.tuning)
            highest_string = 1 + original[0] - originals[-1][0]
            strings = range(max(highest_string, original[0] - 2), min(lowest_string, original[0] + 2) + 1)
            pitches = range(track.pitch(*original) - _MAX_INTERVAL, track.pitch(*original) + _MAX_INTERVAL + 1)
        else:
            string = chosen[-1][0] - (originals[len(chosen) - 1][0] - original[0])
            strings = range(string, string + 1)
            pitches = range(track.pitch(*chosen[-1]) + 1, track.pitch(*chosen[-1]) + 25)
            pitch_classes |= 1 << (track.pitch(*chosen[0]) + 7) % 12  # the fifth of a power chord
        nearby_notes = [note for beat in self._beats[max(index - 1, 0) : index + 2] for note in beat.notes]
        hand_frets = [note.fret for note in nearby_notes if note.fret and not note.dead]
        other_notes = [note for _, beat in self._other_voices.timed_beats() for note in beat.notes]
        held_frets = [note.fret for note in self._list_overlapping_notes(index)]

        def is_within_reach(fret: int) -> bool:
            if not (is_first_choice and fret):
                return True
            return any(abs(fret - other) < MAX_SPAN for other in hand_frets or [_MAX_OPEN_POSITION_FRET - MAX_SPAN + 1])

        return [
            (string, fret)
            for string in strings
            if string == original[0] or all(note.string != string for note in other_notes)
            for fret in range(min(track.frets, MAX_FRET) - track.capo + 1)
            if (pitch := track.pitch(string, fret)) in pitches and pitch_classes >> pitch % 12 & 1
            if is_within_reach(fret) and is_playable_chord([fret, *held_frets, *(fret for _, fret in chosen)])
        ]

    def _list_overlapping_notes(self, index: int) -> list[Note]:
        """Return the notes of the other voices that sound during the beat `index`."""
        start = sum(beat.ticks for beat in self._beats[:index])
        end = start + self._beats[index].ticks
        timed_beats = self._other_voices.timed_beats()
        return [note for tick, beat in timed_beats if tick < end and tick + beat.ticks > start for note in beat.notes]
