"""Some of a Score's bars or tracks as a Score that plays on its own."""

from collections.abc import Sequence

from msgspec.structs import replace

from gtr_ctrl.score.boundaries import remove_incoming_ties, remove_stale_similes
from gtr_ctrl.score.lyric_alignment import slice_lyrics
from gtr_ctrl.score.model import Bar, Score, TempoChange
from gtr_ctrl.score.notes import MixChange
from gtr_ctrl.score.playback_state import LEVELS, TEMPO, WAH_OFF, Control, get_entry_state, insert_mix_change


def extract_bars(score: Score, bar_indices: range) -> Score:
    """The excerpt starts in the playback state of the first pass through `bar_indices.start`."""
    start, stop = bar_indices.start, bar_indices.stop
    bars = score.bars[start:stop]
    tracks = [replace(track, bars=track.bars[start:stop]) for track in score.tracks]
    if len(bars) < len(score.bars):
        bars = _remove_orphan_signs(bars, has_first_bar=start == 0)
    if start == 0 or not bars:
        return replace(score, bars=bars, tracks=tuple(tracks))
    state = get_entry_state(score, start)
    for index, track in enumerate(tracks):
        patch, wah = state[Control("patch", index)], state[Control("wah", index)]
        levels = {name: state[Control(name, index)] for name in LEVELS}
        mixer = replace(track.mixer, program=patch.program, sound=patch.sound or track.mixer.sound, **levels)
        first, *rest = remove_stale_similes(remove_incoming_ties(track, range(len(bars))).bars)
        first = insert_mix_change(first, None if wah == WAH_OFF else MixChange(wah=wah), score.bar_ticks(start))
        tracks[index] = replace(track, bars=(first, *rest), mixer=mixer)
    tempo = score.tempo if state[TEMPO] == score.tempo.bpm else TempoChange(state[TEMPO])
    return replace(score, bars=bars, tracks=tuple(tracks), tempo=tempo, lyrics=slice_lyrics(score, start))


def _remove_orphan_signs(bars: Sequence[Bar], has_first_bar: bool) -> tuple[Bar, ...]:
    """Removes each D.C. or D.S. whose target is not in `bars`, and each ending whose repeat does not close in them."""
    targets = {name for bar in bars for name in bar.directions} | ({"Capo"} if has_first_bar else set())
    closes = [index for index, bar in enumerate(bars) if bar.repeat_plays]
    result, opening = [], 0
    for index, bar in enumerate(bars):
        opening = index if bar.repeat_open and not bar.endings else opening
        directions = tuple(
            name
            for name in bar.directions
            if not name.startswith(("Da Capo", "Da Segno")) or name.removeprefix("Da ").partition(" al ")[0] in targets
        )
        endings = bar.endings if closes and closes[-1] >= opening else ()
        result.append(replace(bar, directions=directions, endings=endings))
    return tuple(result)


def extract_tracks(score: Score, track_indices: Sequence[int]) -> Score:
    """Return these tracks in this order, unmuted. The tempo and the fades for all tracks stay, wherever they were."""
    new_indices = {old_index: new_index for new_index, old_index in enumerate(track_indices)}
    tracks = [
        replace(
            track := score.tracks[index],
            mixer=replace(track.mixer, mute=False, solo=False),
            lower_staff=track.lower_staff and new_indices.get(index - 1) == new_index - 1,
        )
        for index, new_index in new_indices.items()
    ]
    first_track_bars = list(tracks[0].bars)
    for removed in (track for index, track in enumerate(score.tracks) if index not in new_indices):
        for bar_index, bar in enumerate(removed.bars):
            for tick, beat in bar.timed_beats():
                if beat.mix and (fades := tuple(fade for fade in beat.mix.fades if fade.all_tracks)):
                    first_track_bars[bar_index] = insert_mix_change(
                        first_track_bars[bar_index], MixChange(fades=fades), score.bar_ticks(bar_index), tick
                    )
    tracks[0] = replace(tracks[0], bars=tuple(first_track_bars))
    bars = [
        replace(bar, tempos=tuple(replace(tempo, track=new_indices.get(tempo.track, 0)) for tempo in bar.tempos))
        for bar in score.bars
    ]
    lyrics = score.lyrics
    if lyrics and lyrics.track:
        lyrics = replace(lyrics, track=new_indices[lyrics.track - 1] + 1) if lyrics.track - 1 in new_indices else None
    return replace(score, bars=tuple(bars), tracks=tuple(tracks), lyrics=lyrics)
