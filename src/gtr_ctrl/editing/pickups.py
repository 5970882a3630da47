"""A pickup bar that returns in the middle of a song."""

from collections.abc import Sequence

from gtr_ctrl.score import WHOLE, Bar, Beat, Metre, Score, Track, TrackBar, replace
from gtr_ctrl.score.boundaries import remove_outgoing_links
from gtr_ctrl.score.duration import find_tied_durations
from gtr_ctrl.score.ties import split_into_tied_beats


def has_pickup(song: Score) -> bool:
    """Return whether `song` starts with a pickup bar.

    Guitar Pro 3 to 5 has no pickup flag, so a first bar in a short metre that does not recur counts as one.
    """
    first, *rest = song.bars
    if not rest or song.bar_ticks(0) >= rest[0].metre.ticks:
        return False
    is_unique = all(bar.metre != first.metre for bar in rest)
    return first.pickup or (is_unique and 2 * first.metre.ticks <= rest[0].metre.ticks)


def set_explicit_metre(bar: Bar, ticks: int) -> Bar:
    """A pickup of `ticks` as an ordinary short bar, if a metre has that length. Only bar 1 may have the flag."""
    unit = next((unit for unit in (4, 8, 16, 32) if ticks % (WHOLE // unit) == 0), None)
    if not bar.pickup or unit is None:
        return bar
    return replace(
        bar, pickup=False, metre=bar.metre if ticks == bar.metre.ticks else Metre(ticks * unit // WHOLE, unit)
    )


def resize_voice(voice: Sequence[Beat], ticks: int, drums: bool) -> tuple[Beat, ...] | None:
    """Return `voice` cut, or padded with rests, to exactly `ticks`. None if no durations fit the remainder."""
    beats: list[Beat] = []
    end = 0
    for beat in voice:
        if end == ticks:
            break
        if end + beat.ticks > ticks:
            durations = find_tied_durations(ticks - end)
            return (*beats, *split_into_tied_beats(beat, durations, drums)) if durations else None
        beats.append(beat)
        end += beat.ticks
    rests = find_tied_durations(ticks - end)
    return None if rests is None else (*beats, *map(Beat, rests))


def merge_pickup(score: Score, pickup_index: int) -> Score:
    """The pickup replaces the last beats of the bar before it. `score` is unchanged if they cannot be cut there."""
    previous, pickup, downbeat = score.bars[pickup_index - 1 : pickup_index + 2]
    offset = previous.metre.ticks - score.bar_ticks(pickup_index)
    if offset <= 0:
        return score
    tracks = []
    for track in score.tracks:
        if (merged := _merge_track_bars(track, pickup_index, offset)) is None:
            return score
        tracks.append(replace(track, bars=(*track.bars[: pickup_index - 1], merged, *track.bars[pickup_index + 1 :])))
    # Guitar Pro 5 attaches a tempo change to a beat, and only a track that plays the pickup has one at `offset`.
    carrier = next((index for index, track in enumerate(score.tracks) if track.bars[pickup_index].note_count), 0)
    tempos = [replace(change, tick=change.tick + offset, track=carrier) for change in pickup.tempos]
    fermatas = tuple(replace(fermata, tick=fermata.tick + offset) for fermata in pickup.fermatas)
    previous = replace(previous, tempos=(*previous.tempos, *tempos), fermatas=fermatas)
    downbeat = replace(downbeat, marker=pickup.marker)
    bars = (*score.bars[: pickup_index - 1], previous, downbeat, *score.bars[pickup_index + 2 :])
    return replace(score, bars=bars, tracks=tuple(tracks))


def _merge_track_bars(track: Track, pickup_index: int, offset: int) -> TrackBar | None:
    previous, pickup = track.bars[pickup_index - 1 : pickup_index + 1]
    if not any(beat.notes or beat.mix for _, beat in pickup.timed_beats()):
        return previous
    voice_count = max(len(previous.voices), len(pickup.voices))
    heads, tails = ([*bar.voices, *[()] * (voice_count - len(bar.voices))] for bar in (previous, pickup))
    resized = [resize_voice(head, offset, track.drums) for head in heads]
    if None in resized:
        return None
    cut = TrackBar(tuple(head or () for head in resized))
    (cut,) = remove_outgoing_links(replace(track, bars=(cut,)), range(1)).bars
    return replace(previous, voices=tuple((*head, *tail) for head, tail in zip(cut.voices, tails, strict=True)))
