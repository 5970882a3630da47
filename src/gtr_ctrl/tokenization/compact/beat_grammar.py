"""The grammar of one track's beats in one bar. bar_encoding.py gives the syntax.

This is the per-token loop of training and sampling, so it is one function that keeps its state in local variables.
"""

from bisect import bisect_right
from collections.abc import Generator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

from gtr_ctrl.score import MAX_VOICES
from gtr_ctrl.tokenization.bitsets import to_bitmask
from gtr_ctrl.tokenization.compact.bar_encoding import DURATION_TICKS, ParsedTrackBar, TokenIds
from gtr_ctrl.tokenization.compact.features import FeatureRow, make_track_row, quantize_ticks
from gtr_ctrl.tokenization.compact.hints import NGRAM_MASKS, TOKEN_BITS, NeighborTracks, TrackHistory
from gtr_ctrl.tokenization.compact.vocabulary import (
    AGAIN,
    BAR,
    MASK_BY_TYPE,
    TOKEN_MASKS,
    TOKEN_PITCHES,
    TOKEN_TYPES,
    TOKEN_VALUES,
    VOICE,
)

# A coroutine that yields the latest token's row and the bitmask of the tokens that may follow, and is sent the next
# token. It returns the first token that belongs to its caller.
GrammarRule = Generator[tuple[FeatureRow, int], int, int]

_FIRST_DURATION_TOKEN = min(DURATION_TICKS)
_NOTE_EFFECT_MASK = MASK_BY_TYPE["note_effect"]
_BEAT_EFFECT_MASK = MASK_BY_TYPE["beat_effect"]
_CHORD_OR_BEAT_EFFECT_MASK = MASK_BY_TYPE["chord_effect"] | _BEAT_EFFECT_MASK

_AFTER_NOTE_MASK = _NOTE_EFFECT_MASK | _CHORD_OR_BEAT_EFFECT_MASK

# Both are indexed by a streak: the number of consecutive tokens that a hint predicted, saturating at 8.
_STREAK_BUCKETS = (0, 1, 1, 2, 2, 2, 2, 2, 3)
_INCREMENTED_STREAKS = (1, 2, 3, 4, 5, 6, 7, 8, 8)


class TokenQueue(NamedTuple):
    """Tokens that are known in advance. `parse_beats` consumes them without suspending, which is faster."""

    tokens: list[int]  # the next token is last
    # What `parse_beats` would have yielded before each token that it consumed.
    rows: list[FeatureRow]
    allowed_tokens: list[int]


@cache
def get_later_token_mask(token_type: str, token: int) -> int:
    """Return the bitmask of the tokens of `token_type` with an ID above `token`. It enforces a canonical order."""
    return MASK_BY_TYPE[token_type] >> (token + 1) << (token + 1)


@cache
def get_duration_mask(max_ticks: int) -> int:
    """Return the bitmask of the duration tokens that last at most `max_ticks`."""
    return to_bitmask(token for token, ticks in DURATION_TICKS.items() if ticks <= max_ticks)


@lru_cache(maxsize=4096)
def _advance_beat(tick: int, duration: int, bar_ticks: int) -> tuple[int, int, tuple[int, ...]]:
    """Return a beat's end tick, the bitmask of the durations that fit after it, and its three timing columns."""
    end_tick = tick + DURATION_TICKS[duration]
    columns = (
        duration - _FIRST_DURATION_TOKEN + 1,  # DURATION
        quantize_ticks(tick),  # ONSET
        quantize_ticks(bar_ticks - end_tick),  # REMAINING_TICKS
    )
    return end_tick, get_duration_mask(bar_ticks - end_tick), columns


def parse_beats(
    bar: ParsedTrackBar,
    token: int,
    track: TrackHistory,
    *,
    shared_columns: Sequence[tuple[int, ...]],
    predicted_bar: ParsedTrackBar | None,
    neighbors: NeighborTracks,
    closing_mask: int,
    next_track_hint: int,
    queue: TokenQueue,
) -> GrammarRule:
    """Read beats into `bar`, starting with the duration `token`, and update the per-token state of `track`.

    `shared_columns` has a result of `join_shared_columns` for each requested chord. If it is empty, so is every yielded
    row. `closing_mask` is the set of tokens that may follow the complete bar, and `next_track_hint` is the most likely
    of them.
    """
    queued_tokens, queued_rows, queued_masks = queue
    pitched_bars, neighbor_bar = neighbors.pitched_bars, neighbors.closest_bar
    previous_beats = track.last_sounding_bar.beats_by_tick if track.last_sounding_bar else {}
    predicted_beats = predicted_bar.beats_by_tick if predicted_bar else {}
    neighbor_beats = neighbor_bar.beats_by_tick if neighbor_bar else {}
    fretboard = track.fretboard
    last_note_by_string = track.last_note_by_string
    last_bass_pitch = track.last_bass_pitch
    computes_rows = bool(shared_columns)
    # The table keys of the n-gram orders, in backoff order. The first is the whole context.
    ngram_table = track.ngram_table
    undo_log = track.undo_log
    mask_1, mask_2, mask_3, mask_4, mask_5 = NGRAM_MASKS
    key_1 = track.ngram_context
    key_2, key_3, key_4, key_5 = key_1 & mask_2, key_1 & mask_3, key_1 & mask_4, key_1 & mask_5

    bar_ticks = bar.ticks
    bar_tokens: list[int] = []
    note_mask = 0
    voice: list[tuple[int, TokenIds, TokenIds]] = []
    previous_chord: TokenIds = ()  # in this voice
    previous_harmony = (0, 0)  # its lowest note token and its pitch classes
    row: FeatureRow = ()
    tick = 0
    previous_streak = predicted_streak = neighbor_streak = 0
    while True:  # one beat per iteration
        duration = token
        end_tick, next_beat_mask, timing_columns = _advance_beat(tick, duration, bar_ticks)
        is_last_beat = end_tick == bar_ticks
        default_hint = 0
        if is_last_beat:
            next_beat_mask = closing_mask
            if len(bar.voices) + 1 < MAX_VOICES:
                next_beat_mask |= TOKEN_MASKS[VOICE]
            default_hint = next_track_hint
        after_note_mask = _AFTER_NOTE_MASK | next_beat_mask

        if computes_rows:
            chroma = neighbor_note = 0
            for other_bar in pitched_bars:
                other_note, other_pitch_classes = other_bar.harmony[bisect_right(other_bar.onsets, tick) - 1]
                chroma |= other_pitch_classes
                if other_bar is neighbor_bar:
                    neighbor_note = other_note
            chord_index = tick * len(shared_columns) // bar_ticks
            # DURATION and all later features.
            beat_columns = timing_columns + (chroma & 0b111111, chroma >> 6) + shared_columns[chord_index]

            # Each source bar hints the tokens of its beat at this tick, and then the first token of its next beat.
            previous_beat = previous_beats.get(tick, ())
            predicted_beat = predicted_beats.get(tick, ())
            neighbor_beat = neighbor_beats.get(tick, ()) if neighbors.is_same_instrument else (0, neighbor_note)
            previous_next = previous_beats[end_tick][0] if end_tick in previous_beats else default_hint
            predicted_next = predicted_beats[end_tick][0] if end_tick in predicted_beats else default_hint
            neighbor_next = neighbor_beats[end_tick][0] if end_tick in neighbor_beats else default_hint

        beat: list[int] = []
        index = chord_end = 0  # in `beat`
        pitch = lowest_note = pitch_classes = higher_note_mask = 0
        allowed = fretboard.note_mask
        if len(previous_chord) > 1:
            allowed |= TOKEN_MASKS[AGAIN]
        if not is_last_beat or previous_chord:  # a voice cannot consist of rests only
            allowed |= next_beat_mask
        while True:  # one token per iteration
            beat.append(token)
            index += 1
            if undo_log:
                undo_log.record_values(ngram_table, (key_1, key_2, key_3, key_4, key_5))
            ngram_table[key_1] = ngram_table[key_2] = ngram_table[key_3] = token
            ngram_table[key_4] = ngram_table[key_5] = token
            key_1 = (key_1 << TOKEN_BITS | token) & mask_1
            key_2 = key_1 & mask_2
            key_3 = key_2 & mask_3
            key_4 = key_3 & mask_4
            key_5 = key_4 & mask_5
            if computes_rows:
                # A binary search, because the table has every suffix of a context that it has.
                if ngram_hint := ngram_table.get(key_3):
                    match_rank = 3
                    if longer_hint := ngram_table.get(key_2):
                        longest_hint = ngram_table.get(key_1)
                        ngram_hint, match_rank = (longest_hint, 1) if longest_hint else (longer_hint, 2)
                elif ngram_hint := ngram_table.get(key_4):
                    match_rank = 4
                else:
                    ngram_hint = ngram_table.get(key_5) or 0
                    match_rank = 5 if ngram_hint else 0
                previous_hint = previous_beat[index] if index < len(previous_beat) else previous_next
                predicted_hint = predicted_beat[index] if index < len(predicted_beat) else predicted_next
                neighbor_hint = neighbor_beat[index] if index < len(neighbor_beat) else neighbor_next
                streaks = (
                    _STREAK_BUCKETS[previous_streak] * 16
                    + _STREAK_BUCKETS[predicted_streak] * 4
                    + _STREAK_BUCKETS[neighbor_streak]
                )
                token_columns = (
                    token,  # TOKEN
                    next_track_hint if ngram_hint == BAR else ngram_hint,  # HINT_NGRAM
                    previous_hint,  # HINT_PREVIOUS_BAR
                    predicted_hint,  # HINT_PREDICTED_BAR
                    neighbor_hint,  # HINT_NEIGHBOR_TRACK
                    match_rank,  # NGRAM_MATCH_RANK
                    streaks,  # HINT_STREAKS
                    pitch,  # PITCH
                    pitch % 12 + 1 if pitch else 0,  # PITCH_CLASS
                    last_bass_pitch,  # PREVIOUS_CHORD_BASS
                )
                row = token_columns + beat_columns

            if queued_tokens and allowed & TOKEN_MASKS[queued_tokens[-1]]:
                token = queued_tokens.pop()
                queued_rows.append(row)
                queued_masks.append(allowed)
            else:
                token = yield row, allowed

            if computes_rows:
                previous_streak = _INCREMENTED_STREAKS[previous_streak] if token == previous_hint else 0
                predicted_streak = _INCREMENTED_STREAKS[predicted_streak] if token == predicted_hint else 0
                neighbor_streak = _INCREMENTED_STREAKS[neighbor_streak] if token == neighbor_hint else 0
            token_type = TOKEN_TYPES[token]
            if token_type == "duration":
                break
            elif token_type == "note" or token_type == "tie":
                if token_type == "note":
                    string_index, _ = TOKEN_VALUES[token]
                    note = last_note_by_string[string_index] = token
                else:
                    string_index = TOKEN_VALUES[token]
                    note = last_note_by_string.get(string_index, 0)
                pitch = TOKEN_PITCHES[note]
                if pitch:
                    pitch_classes |= 1 << pitch % 12
                lowest_note = lowest_note or note
                higher_note_mask = fretboard.higher_string_masks[string_index]
                note_mask |= TOKEN_MASKS[token]
                allowed = higher_note_mask | after_note_mask
            elif token_type == "drum":
                higher_note_mask = get_later_token_mask(token_type, token)
                note_mask |= TOKEN_MASKS[token]
                allowed = higher_note_mask | after_note_mask
            elif token_type == "again":
                lowest_note, pitch_classes = previous_harmony
                pitch = TOKEN_PITCHES[lowest_note]
                allowed = _BEAT_EFFECT_MASK | next_beat_mask
            elif token_type == "chord_effect":
                allowed = get_later_token_mask(token_type, token) | _BEAT_EFFECT_MASK | next_beat_mask
            elif token_type == "note_effect":
                later_effect_mask = get_later_token_mask(token_type, token)
                allowed = higher_note_mask | later_effect_mask | _CHORD_OR_BEAT_EFFECT_MASK | next_beat_mask
            elif token_type == "beat_effect":
                allowed = get_later_token_mask(token_type, token) | next_beat_mask
                continue  # it is not part of the chord
            else:
                break
            chord_end = index + 1

        beat_tokens = tuple(beat)
        chord = beat_tokens[1:chord_end]
        if chord:
            if chord[0] == AGAIN:
                chord = previous_chord
            previous_chord = chord
            previous_harmony = (lowest_note, pitch_classes)
            last_bass_pitch = TOKEN_PITCHES[lowest_note]
            bar.root = bar.root or last_bass_pitch
        voice.append((duration, chord, beat_tokens[chord_end or 1 :]))
        bar_tokens += beat
        if not bar.voices:  # hints come from the first voice only
            bar.beats_by_tick[tick] = beat_tokens
            bar.onsets.append(tick)
            bar.harmony.append((lowest_note, pitch_classes))
        tick = end_tick
        if is_last_beat:
            bar.voices.append(voice)
            if token != VOICE:
                break
            bar_tokens.append(VOICE)
            voice = []
            previous_chord = ()
            tick = 0
            if computes_rows:
                row = make_track_row(VOICE, shared_columns[chord_index], remaining_ticks=bar_ticks)
            token = yield row, get_duration_mask(bar_ticks)

    # In the n-gram table, BAR stands for whichever token closes the track's bar.
    keys = (key_1, key_2, key_3, key_4, key_5)
    if undo_log:
        undo_log.record_values(ngram_table, keys)
    for key in keys:
        ngram_table[key] = BAR
    track.ngram_context = key_1
    track.last_bass_pitch = last_bass_pitch
    bar.tokens = tuple(bar_tokens)
    bar.note_mask = note_mask
    bar.context = key_1 & ((1 << TOKEN_BITS * len(bar_tokens)) - 1)
    return token
