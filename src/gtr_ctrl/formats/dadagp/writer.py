"""Writes a Score as DadaGP tokens. Ticks here are the format's coarse ticks, 960 to a quarter note."""

from collections.abc import Iterator
from functools import cache, partial
from operator import attrgetter
from typing import NamedTuple

from gtr_ctrl.formats.approximations import encode_endings
from gtr_ctrl.formats.dadagp import constants
from gtr_ctrl.formats.dadagp.beat_writer import DadaGPBeat, encode_track_bar
from gtr_ctrl.formats.dadagp.track_mapping import MappedTrack, map_tracks
from gtr_ctrl.formats.dadagp.unsupported import find_unsupported_features, round_tempo
from gtr_ctrl.formats.feature_support import SerializationResult
from gtr_ctrl.score import Bar, Score, TempoChange
from gtr_ctrl.score.duration import COARSE_TICK
from gtr_ctrl.utils.mappings import reverse_lookup

# The lengths that are written as one `wait` token. Any other is written as a sum of powers of two.
WHOLE_WAITS = {40, 60, 80, 120, 160, 180, 192, 240, 320, 360, 480, 640, 720, 960, 1440, 1920, 2880, 3840}
_MAX_WAIT = 16384
# Within one tick, the bar's tokens come first, and then for each track its notes followed by its beat effects.
_BAR_TRACK_INDEX = -1
_NOTE_RANK = 0
_EFFECT_RANK = 1

type _BeatsByTrack = list[tuple[MappedTrack, list[DadaGPBeat]]]
type _NoteKey = tuple[str, int, int]  # prefix, tick from the start of the song, and token string or drum number


class _TokenEvent(NamedTuple):
    tick: int  # from the start of the song
    track_index: int
    rank: int
    tokens: tuple[str, ...]
    beat_length: int


def write_score(score: Score, charset: str | None) -> SerializationResult:
    """Serialize `score` with one token per line. `charset` is ignored, because all tokens are ASCII."""
    left_out = find_unsupported_features(score)
    text = "\n".join(score_to_tokens(score, left_out)) + "\n"
    return SerializationResult(text.encode(), left_out)


def score_to_tokens(score: Score, left_out: set[str]) -> list[str]:
    """Return the tokens of `score`. Adds to `left_out` what merging and retuning its tracks loses."""
    mapped_tracks, downtune = map_tracks(score, left_out)
    encoders = [cache(partial(encode_track_bar, mapped_track=mapped_track)) for mapped_track in mapped_tracks]
    events: list[_TokenEvent] = []
    written_notes: set[_NoteKey] = set()
    score_tick = 0
    for bar_index, bar in enumerate(score.bars):
        start_tick = score_tick // COARSE_TICK
        score_tick += score.bar_ticks(bar_index)
        beats_by_track = [
            (mapped_track, encode(mapped_track.track.bars[bar_index]))
            for mapped_track, encode in zip(mapped_tracks, encoders, strict=True)
        ]
        events.append(_TokenEvent(start_tick, _BAR_TRACK_INDEX, _NOTE_RANK, tuple(_encode_bar_header(bar)), 0))
        beat_events, bar_notes = _merge_beats(bar, beats_by_track, start_tick)
        events += beat_events
        events += (_encode_tempo_change(change, start_tick, beats_by_track) for change in bar.tempos)
        # A note past the end of an overfull bar may coincide with one of the next bar. A reader keeps only one.
        written_notes |= bar_notes

    tokens = ["artist:unknown", f"downtune:{downtune}", f"tempo:{round_tempo(score.tempo.bpm)}", "start"]
    tokens += _serialize_events(events)
    tokens.append("end")
    if (lost_count := _count_lost_notes(score, tokens, len(written_notes))) > 0:
        noun = "note" if lost_count == 1 else "notes"
        left_out.add(f"{lost_count:,} {noun} lost in merging tracks, voices and strings")
    return tokens


def _serialize_events(events: list[_TokenEvent]) -> list[str]:
    """Return the tokens of `events` in time order, with `wait` tokens between them and after the last."""
    events = sorted(events, key=attrgetter("tick", "track_index", "rank"))
    tokens: list[str] = []
    current_tick = 0
    for event in events:
        if event.tick != current_tick:
            tokens += _encode_wait(event.tick - current_tick)
            current_tick = event.tick
        tokens += event.tokens
    tokens += _encode_wait(events[-1].beat_length)
    return tokens


def _count_lost_notes(score: Score, tokens: list[str], written_count: int) -> int:
    # `note_count` includes the notes of grace beats, which are written as effects, but not existing grace effects.
    written_grace_count = sum(token.startswith("nfx:grace") for token in tokens)
    voices = (voice for track in score.tracks for bar in track.bars for voice in bar.voices)
    grace_effect_count = sum(1 for voice in voices for beat in voice for note in beat.notes if note.grace)
    return score.note_count + grace_effect_count - written_count - written_grace_count


@cache
def _encode_wait(ticks: int) -> tuple[str, ...]:
    if ticks in WHOLE_WAITS:
        return (f"wait:{ticks}",)
    max_wait_count, remainder = divmod(ticks, _MAX_WAIT)
    powers_of_two = [1 << bit for bit in reversed(range(remainder.bit_length())) if (remainder >> bit) & 1]
    return tuple(f"wait:{length}" for length in [_MAX_WAIT] * max_wait_count + powers_of_two)


def _encode_bar_header(bar: Bar) -> Iterator[str]:
    yield "new_measure"
    if bar.swing:
        yield f"measure:triplet_feel:{reverse_lookup(constants.SWINGS, bar.swing.rpartition('_')[2])}"
    if bar.repeat_open:
        yield "measure:repeat_open"
    if endings := encode_endings(bar.endings):
        yield f"measure:repeat_alternative:{endings}"
    if bar.repeat_plays > 1:
        yield f"measure:repeat_close:{bar.repeat_plays - 1}"
    yield from (f"measure:{token}" for token, name in constants.DIRECTIONS.items() if name in bar.directions)


def _merge_beats(bar: Bar, beats_by_track: _BeatsByTrack, start_tick: int) -> tuple[list[_TokenEvent], set[_NoteKey]]:
    """Merge the tracks and voices of each prefix in one bar. Returns the events, and the keys of their notes.

    Of several notes with one key, the first is kept. A rest is written only where nothing of its prefix sounds.
    """
    events: list[_TokenEvent] = []
    note_keys: set[_NoteKey] = set()
    rests: dict[tuple[str, int], _TokenEvent] = {}  # by prefix and tick
    end_ticks: dict[str, int] = {}  # by prefix, of its notes so far
    tempo_positions = {(change.track, change.tick // COARSE_TICK) for change in bar.tempos}
    for mapped_track, beats in beats_by_track:
        track_index = mapped_track.track_index
        prefix = mapped_track.prefix
        for tick_in_bar, length, notes, effects, is_blank in beats:
            tick = start_tick + tick_in_bar
            for string_or_drum, tokens in notes:
                if (key := (prefix, tick, string_or_drum)) not in note_keys:
                    note_keys.add(key)
                    events.append(_TokenEvent(tick, track_index, _NOTE_RANK, tokens, length))
                    end_ticks[prefix] = max(end_ticks.get(prefix, 0), tick + length)
                    rests.pop((prefix, tick), None)
            # A blank beat needs a rest token only to carry an effect or a tempo change.
            is_rest = not notes and (not is_blank or effects or (track_index, tick_in_bar) in tempo_positions)
            if is_rest and end_ticks.get(prefix, 0) <= tick:
                rest = _TokenEvent(tick, track_index, _NOTE_RANK, (f"{prefix}:rest",), length)
                rests.setdefault((prefix, tick), rest)
            if effects:
                events.append(_TokenEvent(tick, track_index, _EFFECT_RANK, effects, length))
    events += rests.values()
    return events, note_keys


def _encode_tempo_change(change: TempoChange, start_tick: int, beats_by_track: _BeatsByTrack) -> _TokenEvent:
    """Return `change` as an effect of the nearest beat, preferably one on its own track."""
    tokens: tuple[str, ...] = (f"bfx:tempo_change:{round_tempo(change.bpm)}",)
    if change.ramp:
        tokens += ("bfx:tempo_interpolation",)
    candidates = [(mapped_track.track_index, beat) for mapped_track, beats in beats_by_track for beat in beats]
    if not candidates:
        return _TokenEvent(start_tick, change.track, _EFFECT_RANK, tokens, 0)

    def get_distance(candidate: tuple[int, DadaGPBeat]) -> tuple[int, bool]:
        track_index, beat = candidate
        return abs(beat.tick - change.tick // COARSE_TICK), track_index != change.track

    track_index, beat = min(candidates, key=get_distance)
    return _TokenEvent(start_tick + beat.tick, track_index, _EFFECT_RANK, tokens, beat.length)
