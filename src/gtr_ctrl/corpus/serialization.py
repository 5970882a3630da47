"""Serializing a Score to compressed MessagePack. Beats and bars are interned, for size and load speed."""

import zlib
from collections.abc import Callable
from functools import cache

import msgspec

from gtr_ctrl.score import Beat, Score, TrackBar, replace

# The indices into `beats` for each voice, and the bar without its voices.
type _InternedBar = tuple[list[list[int]], TrackBar]


class _InternedScore[BeatType, BarType](msgspec.Struct):
    """The field names are part of the corpus format."""

    score: Score  # its tracks have no bars
    beats: list[BeatType]
    bars: list[BarType]
    tracks: list[list[int]]  # indices into `bars`


_decoder = msgspec.msgpack.Decoder(_InternedScore[Beat, _InternedBar])
_lazy_decoder = msgspec.msgpack.Decoder(_InternedScore[msgspec.Raw, msgspec.Raw])
_beat_decoder = msgspec.msgpack.Decoder(Beat)
_bar_decoder: msgspec.msgpack.Decoder[_InternedBar] = msgspec.msgpack.Decoder(_InternedBar)


def serialize_score(score: Score) -> bytes:
    bars: dict[TrackBar, int] = {}
    beats: dict[Beat, int] = {}
    tracks = [[bars.setdefault(bar, len(bars)) for bar in track.bars] for track in score.tracks]
    interned_bars = [
        ([[beats.setdefault(beat, len(beats)) for beat in voice] for voice in bar.voices], replace(bar, voices=()))
        for bar in bars
    ]
    empty_score = replace(score, attachments=(), tracks=tuple(replace(track, bars=()) for track in score.tracks))
    return zlib.compress(msgspec.msgpack.encode(_InternedScore(empty_score, list(beats), interned_bars, tracks)))


def deserialize_score(data: bytes) -> Score:
    interned = _decoder.decode(zlib.decompress(data))
    get_beat = interned.beats.__getitem__
    bars = [_build_bar(bar, get_beat) for bar in interned.bars]
    return _build_score(interned.score, interned.tracks, bars.__getitem__)


def deserialize_bar_sample(data: bytes, min_bar_count: int) -> Score:
    """Return a Score of at least `min_bar_count` evenly spaced bars, or of all. The other bars are not decoded."""
    interned = _lazy_decoder.decode(zlib.decompress(data))
    get_beat = cache(lambda index: _beat_decoder.decode(interned.beats[index]))
    get_bar = cache(lambda index: _build_bar(_bar_decoder.decode(interned.bars[index]), get_beat))
    step = max(len(interned.score.bars) // min_bar_count, 1)
    score = replace(interned.score, bars=interned.score.bars[::step])
    return _build_score(score, [bar_indices[::step] for bar_indices in interned.tracks], get_bar)


def _build_bar(interned_bar: _InternedBar, get_beat: Callable[[int], Beat]) -> TrackBar:
    voices, bar = interned_bar
    return replace(bar, voices=tuple([tuple(map(get_beat, voice)) for voice in voices]))


def _build_score(score: Score, track_bar_indices: list[list[int]], get_bar: Callable[[int], TrackBar]) -> Score:
    tracks = zip(score.tracks, track_bar_indices, strict=True)
    return replace(score, tracks=tuple(replace(track, bars=tuple(map(get_bar, indices))) for track, indices in tracks))
