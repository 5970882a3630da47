"""Preparation of a song for generated notes: empty bars, empty tracks, and an audible playback state."""

from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from gtr_ctrl.analysis.attributes import estimate_role
from gtr_ctrl.arrangement.track_setup import apply_track_defaults, make_rest_bar
from gtr_ctrl.editing.dynamics import copy_band_fades
from gtr_ctrl.editing.pickups import has_pickup
from gtr_ctrl.editing.steady_state import diff_states, find_steady_state, is_quiet
from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.planning import FormPosition
from gtr_ctrl.generation.request import TrackSpec
from gtr_ctrl.score import Bar, Metre, Mixer, Score, TempoChange, Track, TrackBar, replace
from gtr_ctrl.score.instruments import (
    BASS,
    CLEAN,
    DEFAULT_PROGRAMS,
    DISTORTED,
    DRUMS,
    FIXED_PROGRAMS,
    GUITAR,
    LEAD,
    RHYTHM,
    get_instrument_family,
    get_track_instrument,
)
from gtr_ctrl.score.midi_channels import assign_free_channel
from gtr_ctrl.score.model import MAX_BARS, MAX_TRACKS, get_default_swing
from gtr_ctrl.score.playback_state import (
    TEMPO,
    Control,
    build_mix_change,
    get_entry_state,
    insert_mix_change,
    remove_final_ramp,
    set_initial_tempo,
    trace_playback,
)
from gtr_ctrl.score.refretting import has_fretboard
from gtr_ctrl.score.sections import get_sounding_length
from gtr_ctrl.score.tunings import DRUM_TUNING, TUNINGS, derive_bass_tuning

_MAX_METRE_CYCLE_BARS = 8
_STABLE_METRE_BARS = 3  # a metre that lasts this long is continued
_MIN_GUITAR_STRING_COUNT = 6
_DEFAULT_GUITAR = Track("", TUNINGS["standard"], mixer=Mixer(DEFAULT_PROGRAMS[DISTORTED] or 0))


def append_empty_bars(
    song: Score, play_order: Sequence[int], positions: Sequence[FormPosition], bar_count: int, tempo: float, swing: bool
) -> Score:
    """Return `song` with `bar_count` empty bars at `tempo`, in the metre, key and swing at the end of `play_order`.

    `positions` has one entry for each bar of the form, including those of `song`, or is empty without a form.
    A section that returns keeps its metres. With `swing`, the bars swing even if the song does not.
    """
    start = len(song.bars)
    if start + bar_count > MAX_BARS:
        raise RequestError(f"the song would have {start + bar_count:,} bars; a tab holds at most {MAX_BARS:,}")
    last_bar = song.bars[play_order[-1]]
    full_bars = [song.bars[index] for index in play_order if index > 0 or not has_pickup(song)]
    metre_cycle = _find_metre_cycle(full_bars or [last_bar])
    beam_groups = {bar.metre: bar.beam_groups for bar in song.bars}
    bars = list(song.bars)
    for index in range(start, start + bar_count):
        if positions and (source_index := positions[index].repeat_of_bar) is not None and source_index >= start:
            metre = bars[source_index].metre
        else:
            offset = positions[index].section_bar_index if positions else index - start
            metre = metre_cycle[offset % len(metre_cycle)]
        tempos = (TempoChange(tempo),) if index == start else ()
        bar_swing = last_bar.swing or (get_default_swing(metre) if swing else None)
        bars.append(Bar(metre, last_bar.key, last_bar.minor, bar_swing, tempos, beam_groups=beam_groups[metre]))
    tracks = [
        replace(track, bars=(*track.bars, *[_make_empty_bar(track.bars[-1])] * bar_count)) for track in song.tracks
    ]
    return replace(song, bars=tuple(bars), tracks=tuple(tracks))


def _find_metre_cycle(bars: Sequence[Bar]) -> list[Metre]:
    """Return the cycle of metres at the end of `bars`, or else a stable last metre, or else the most common lately."""
    metres = [bar.metre for bar in bars[-2 * _MAX_METRE_CYCLE_BARS :]]
    for length in range(2, _MAX_METRE_CYCLE_BARS + 1):
        cycle = metres[-length:]
        if cycle == metres[-2 * length : -length] and len(set(cycle)) > 1:
            return cycle
    if len(set(metres[-_STABLE_METRE_BARS:])) == 1:
        return metres[-1:]
    counts = Counter(reversed(metres[-_MAX_METRE_CYCLE_BARS:]))  # reversed, so that the latest wins a tie
    return [max(counts, key=counts.__getitem__)]


def _make_empty_bar(previous: TrackBar) -> TrackBar:
    """Return a bar without beats, with the clef of `previous`."""
    return TrackBar(kept=tuple(xml for xml in previous.kept if xml.startswith("<Clef>")))


def restore_playback_state(song: Score, bar_indices: range, track_indices: Sequence[int]) -> Score:
    """Return `song` with the volume restored in `bar_indices` for each track that rests there after a fade-out.

    In empty bars at the end of `song`, the tempo and the other controls are restored too.
    """
    start, stop = bar_indices.start, bar_indices.stop
    trace = list(takewhile(lambda played: played.bar_index != start, trace_playback(song)))
    if not trace:
        return song
    current = get_entry_state(song, start)
    steady = find_steady_state(song, trace)
    is_ending = start >= get_sounding_length(song)
    bars, tracks = list(song.bars), list(song.tracks)
    if is_ending and current[TEMPO] != steady[TEMPO]:
        song = remove_final_ramp(song)
        bars = list(song.bars)
        bars[start] = set_initial_tempo(bars[start], steady[TEMPO])
    for index in track_indices:
        track_bars = list(tracks[index].bars)
        volume = Control("volume", index)
        if is_ending:
            restored = diff_states(song, current, steady)
        elif not any(bar.note_count for bar in track_bars[start:stop]) and is_quiet(current[volume], steady[volume]):
            if current[volume] == steady[volume]:  # the track is silent throughout
                continue
            restored = {volume: steady[volume]}
            if any(bar.note_count for bar in track_bars[stop:]):  # those notes keep their volume
                mix = build_mix_change({volume: get_entry_state(song, stop)[volume]}, index)
                track_bars[stop] = insert_mix_change(track_bars[stop], mix, song.bar_ticks(stop))
        else:
            continue
        mix = build_mix_change(restored, index)
        track_bars[start] = insert_mix_change(track_bars[start], mix, song.bar_ticks(start))
        tracks[index] = replace(tracks[index], bars=tuple(track_bars))
    return replace(song, bars=tuple(bars), tracks=tuple(tracks))


def append_empty_tracks(song: Score, track_specs: Sequence[TrackSpec]) -> tuple[Score, dict[int, str | None]]:
    """Return `song` with an empty track for each of `track_specs`, and {new track index: role}.

    New tracks are tuned like the guitar or bass of `song` that has the most notes.
    """
    track_count = len(song.tracks) + len(track_specs)
    if track_count > MAX_TRACKS:
        raise RequestError(f"the song would have {track_count} tracks; a tab holds at most {MAX_TRACKS}")
    # The tuning of a ukulele, or the placeholder tuning of a keyboard, is no reference for a guitar.
    fretted_tracks = sorted(
        filter(has_fretboard, song.tracks), key=lambda track: -sum(bar.note_count for bar in track.bars)
    )
    guitars = [
        track
        for track in fretted_tracks
        if get_track_instrument(track) in (DISTORTED, CLEAN) and len(track.tuning) >= _MIN_GUITAR_STRING_COUNT
    ]
    guitar = guitars[0] if guitars else _DEFAULT_GUITAR
    bass_tunings = [track.tuning for track in fretted_tracks if get_track_instrument(track) == BASS]
    bass_tuning = bass_tunings[0] if bass_tunings else derive_bass_tuning(guitar.tuning)
    used_roles = [estimate_role(track, range(len(song.bars))) for track in guitars]
    tracks = list(song.tracks)
    roles = {}
    for instrument, role, _ in track_specs:
        # a second guitar defaults to the role that the first lacks
        if get_instrument_family(instrument) in (GUITAR, DISTORTED, CLEAN):
            role = role or (LEAD if RHYTHM in used_roles and LEAD not in used_roles else RHYTHM)
            used_roles.append(role)
        track = _build_empty_track(instrument, guitar, bass_tuning)
        track = replace(track, name=role or instrument, bars=(TrackBar(),) * len(song.bars))
        track = assign_free_channel(apply_track_defaults(track, tracks), tracks)
        roles[len(tracks)] = role
        track = copy_band_fades(song, track)
        bars = [bar if bar.voices else make_rest_bar(song.bar_ticks(index)) for index, bar in enumerate(track.bars)]
        tracks.append(replace(track, bars=tuple(bars)))
    return replace(song, tracks=tuple(tracks)), roles


def _build_empty_track(instrument: str, guitar: Track, bass_tuning: tuple[int, ...]) -> Track:
    """Return a track without a name or bars. `guitar` is the reference for the tuning, the capo and the program."""
    if instrument in (GUITAR, get_track_instrument(guitar)):
        mixer = Mixer(guitar.mixer.program)
    else:
        mixer = Mixer((DEFAULT_PROGRAMS | FIXED_PROGRAMS)[instrument] or 0)
    if instrument == DRUMS:
        return Track("", DRUM_TUNING, drums=True, mixer=mixer)
    if instrument == BASS:
        return Track("", bass_tuning, mixer=mixer)
    return Track("", guitar.tuning, capo=guitar.capo, mixer=mixer)
