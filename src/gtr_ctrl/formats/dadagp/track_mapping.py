"""Mapping of a Score's tracks to DadaGP's nine prefixes, and of their tunings to its single `downtune` value."""

from collections import Counter
from typing import NamedTuple

from gtr_ctrl.formats.dadagp.constants import BASS_STRINGS, DROP_SEMITONES, GUITAR_STRINGS, PREFIXES
from gtr_ctrl.score import Score, Track
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, DRUMS, LEADS, get_track_instrument
from gtr_ctrl.score.refretting import find_lowest_pitch, refret_track
from gtr_ctrl.score.tunings import identify_tuning

# The tunings that the original converter accepts, each with the token string of its first string.
_GUITAR_TUNINGS = dict.fromkeys(("standard", "drop-d", "seven-string", "seven-string-drop-d"), 1)
_BASS_TUNINGS = {"bass": 2, "bass-drop-d": 2, "bass-five-string": 2, "bass-six-string": 1}
_FIRST_SOUND_EFFECT_PROGRAM = 120  # the format discards General MIDI's sound effects
_COMMON_DOWNTUNES = range(-6, 1)


class StringMapping(NamedTuple):
    token_string: int
    fret_offset: int  # added to a note's fret to give the token's


class MappedTrack(NamedTuple):
    """A track with its prefix. `track` is refretted if the format lacks its tuning."""

    track_index: int  # in the Score
    prefix: str
    track: Track
    strings: dict[int, StringMapping]  # by string number; empty for drums


class _SupportedTuning(NamedTuple):
    first_token_string: int
    transposition: int  # semitones from the named tuning


def map_tracks(score: Score, left_out: set[str]) -> tuple[list[MappedTrack], int]:
    """Return the tracks to write and the downtune in semitones. Adds to `left_out` what the mapping loses."""
    instruments = {
        index: get_track_instrument(track)
        for index, track in enumerate(score.tracks)
        if track.drums or track.mixer.program < _FIRST_SOUND_EFFECT_PROGRAM or get_track_instrument(track) != LEADS
    }
    prefixes = _assign_prefixes(score, instruments, left_out)
    pitched_tracks = {index: score.tracks[index] for index in prefixes if instruments[index] != DRUMS}
    tunings = {
        index: tuning
        for index, track in pitched_tracks.items()
        if (tuning := _match_tuning(track, instruments[index])) is not None
    }
    transpositions = [tuning.transposition for tuning in tunings.values()]
    if len(tunings) == len(pitched_tracks) and len({semitones % 12 for semitones in transpositions}) <= 1:
        downtune = min(transpositions, key=abs, default=0)
        for index, track in pitched_tracks.items():
            if tunings[index].transposition != downtune and find_lowest_pitch(track) is not None:
                left_out.add("the octave of tracks that are tuned an octave from the rest")
    else:
        downtune = _select_downtune(pitched_tracks, instruments, tunings)
        tunings = {index: tuning for index, tuning in tunings.items() if tuning.transposition == downtune}

    mapped_tracks = []
    for index, prefix in prefixes.items():
        track = score.tracks[index]
        strings = {}
        if index in tunings:
            strings = _map_strings(track, prefix, tunings[index])
        elif index in pitched_tracks:
            left_out.add("tunings (the notes keep their pitches)")
            track = _refret_to_token_strings(track, prefix, downtune)
            strings = _map_strings(track, prefix, _SupportedTuning(1, downtune))
        mapped_tracks.append(MappedTrack(index, prefix, track, strings))
    return mapped_tracks, downtune


def _get_open_pitches(instrument_or_prefix: str) -> tuple[int, ...]:
    return BASS_STRINGS if instrument_or_prefix == BASS else GUITAR_STRINGS


def _match_tuning(track: Track, instrument: str) -> _SupportedTuning | None:
    if not (match := identify_tuning(track.tuning)):
        return None
    name, transposition = match
    first_strings = _BASS_TUNINGS if instrument == BASS else _GUITAR_TUNINGS
    return _SupportedTuning(first_strings[name], transposition) if name in first_strings else None


def _refret_to_token_strings(track: Track, prefix: str, downtune: int) -> Track:
    open_pitches = _get_open_pitches(prefix)
    drop_tuning = (*open_pitches[:-2], *(pitch - DROP_SEMITONES for pitch in open_pitches[-2:]))
    lacks_high_string = prefix == BASS and len(track.tuning) < len(BASS_STRINGS)
    return refret_track(track, tuple(pitch + downtune for pitch in drop_tuning), offset=1 if lacks_high_string else 0)


def _map_strings(track: Track, prefix: str, tuning: _SupportedTuning) -> dict[int, StringMapping]:
    open_pitches = _get_open_pitches(prefix)
    token_strings = range(tuning.first_token_string, len(open_pitches) + 1)
    return {
        string: StringMapping(
            token_string, track.pitch(string, 0) - tuning.transposition - open_pitches[token_string - 1]
        )
        for string, token_string in zip(range(1, len(track.tuning) + 1), token_strings, strict=False)
    }


def _select_downtune(
    tracks: dict[int, Track], instruments: dict[int, str], tunings: dict[int, _SupportedTuning]
) -> int:
    """Return the most common transposition among tracks with notes, or a lower one if the lowest note requires it."""
    votes: Counter[int] = Counter()
    upper_bounds = []
    for index, track in tracks.items():
        lowest_pitch = find_lowest_pitch(track)
        if lowest_pitch is None:
            continue
        upper_bounds.append(lowest_pitch - _get_open_pitches(instruments[index])[-1] + DROP_SEMITONES)
        if index in tunings and tunings[index].transposition in _COMMON_DOWNTUNES:
            votes[tunings[index].transposition] += 1
    most_common = max(votes, key=votes.__getitem__, default=0)
    return min([most_common, *upper_bounds])


def _assign_prefixes(score: Score, instruments: dict[int, str], left_out: set[str]) -> dict[int, str]:
    """Return prefixes by track index, in track order.

    As in the original converter, a silent track takes a prefix, unless its instrument has too many tracks.
    """
    active_bars = {
        index: {bar_index for bar_index, bar in enumerate(score.tracks[index].bars) if bar.note_count}
        for index in instruments
    }
    prefixes: dict[int, str] = {}
    overflow_indices = []
    for instrument, available_prefixes in PREFIXES.items():
        indices = [index for index in instruments if instruments[index] == instrument]
        if instrument not in (DISTORTED, CLEAN, BASS):
            prefixes |= dict.fromkeys(indices, instrument)
            continue
        if len(indices) > len(available_prefixes):
            indices = [index for index in indices if active_bars[index]]
        prefixes |= zip(indices, available_prefixes, strict=False)
        overflow_indices += indices[len(available_prefixes) :]
    for index in overflow_indices:
        occupied_bars: dict[str, set[int]] = {}
        for assigned_index, prefix in prefixes.items():
            occupied_bars.setdefault(prefix, set()).update(active_bars[assigned_index])
        prefixes[index] = _select_overflow_prefix(instruments[index], active_bars[index], occupied_bars)
        if prefixes[index] not in PREFIXES[instruments[index]]:
            left_out.add("the sounds of guitars past the format's limit")
    return dict(sorted(prefixes.items()))


def _select_overflow_prefix(instrument: str, active_bars: set[int], occupied_bars: dict[str, set[int]]) -> str:
    """Return the prefix of `instrument` that overlaps least with `active_bars`.

    If all of them overlap, a guitar takes an unused prefix of another instrument instead, where there is one.
    """
    best_prefix = min(PREFIXES[instrument], key=lambda prefix: len(occupied_bars[prefix] & active_bars))
    if instrument == BASS or occupied_bars[best_prefix].isdisjoint(active_bars):
        return best_prefix
    candidates = (*PREFIXES[DISTORTED], *PREFIXES[CLEAN], LEADS)
    return next((prefix for prefix in candidates if not occupied_bars.get(prefix)), best_prefix)
