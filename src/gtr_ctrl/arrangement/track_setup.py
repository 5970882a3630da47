"""Track names, colours, mixer settings and MIDI channels for generated notes."""

from collections.abc import Sequence
from itertools import count

from gtr_ctrl.score import Beat, Score, Track, TrackBar, replace
from gtr_ctrl.score.duration import split_into_durations
from gtr_ctrl.score.effect_cleanup import clear_ghost_notes, remove_invalid_effects
from gtr_ctrl.score.instruments import BASS, CLEAN, DISTORTED, DRUMS, LEADS, PADS, ROLES, get_track_instrument
from gtr_ctrl.score.midi_channels import assign_channels

_INSTRUMENT_NAMES = {
    DISTORTED: "Distorted Guitar",
    CLEAN: "Clean Guitar",
    BASS: "Bass",
    DRUMS: "Drums",
    LEADS: "Lead",
    PADS: "Pad",
}
_PROGRAM_NAMES = {
    0: "Piano",
    1: "Piano",
    2: "Piano",
    4: "Electric Piano",
    6: "Harpsichord",
    11: "Vibraphone",
    16: "Organ",
    18: "Organ",
    19: "Organ",
    22: "Harmonica",
    24: "Classical Guitar",
    25: "Acoustic Guitar",
    40: "Violin",
    41: "Viola",
    42: "Cello",
    46: "Harp",
    48: "Strings",
    49: "Strings",
    50: "Strings",
    51: "Strings",
    52: "Choir",
    53: "Voice",
    54: "Voice",
    56: "Trumpet",
    57: "Trombone",
    61: "Brass",
    64: "Saxophone",
    65: "Saxophone",
    66: "Saxophone",
    68: "Oboe",
    71: "Clarinet",
    73: "Flute",
    85: "Voice",
    105: "Banjo",
}
_WIND_PROGRAMS = range(64, 80)  # reeds and pipes; beside a distorted guitar, they stand for the vocal melody
_VOLUMES = {DISTORTED: 96, CLEAN: 104, BASS: 112, DRUMS: 112, LEADS: 96, PADS: 72}
_COLOURS = {
    DISTORTED: (214, 69, 65),
    CLEAN: (240, 160, 48),
    BASS: (62, 120, 200),
    DRUMS: (120, 120, 130),
    LEADS: (70, 165, 105),
    PADS: (150, 100, 190),
}
# Guitar Pro stores the balance in steps of 8.
_CENTER_BALANCE = 64
_MAX_PAN = 40
_MIN_PAN = 8
_PAN_STEP = 16


def arrange_score(score: Score) -> Score:
    """Return a generated `score` with track names, a stereo mix, rests in empty bars and only playable effects."""
    names = [_choose_track_name(track, score.tracks) for track in score.tracks]
    panned_indices = [
        index for index, track in enumerate(score.tracks) if get_track_instrument(track) not in (BASS, DRUMS)
    ]
    pans = {index: _compute_pan(position, len(panned_indices)) for position, index in enumerate(panned_indices)}
    tracks = []
    for index, (track, name) in enumerate(zip(score.tracks, names, strict=True)):
        track = apply_track_defaults(clear_ghost_notes(track), ())
        if names.count(name) > 1:
            name = f"{name} {names[: index + 1].count(name)}"
        mixer = replace(track.mixer, balance=_CENTER_BALANCE + pans.get(index, 0))
        bars = [
            track_bar if track_bar.voices else make_rest_bar(bar.metre.ticks)
            for track_bar, bar in zip(track.bars, score.bars, strict=True)
        ]
        tracks.append(
            replace(track, name=name, mixer=mixer, bars=remove_invalid_effects(bars, track.drums, capo=track.capo))
        )
    return replace(score, tracks=assign_channels(tuple(tracks)))


def make_rest_bar(ticks: int) -> TrackBar:
    """Return a bar of rests of length `ticks`. It has no voices if that length needs a tuplet."""
    durations = split_into_durations(0, ticks)
    return TrackBar((tuple(map(Beat, durations)),)) if durations else TrackBar()


def apply_track_defaults(track: Track, other_tracks: Sequence[Track]) -> Track:
    """Return `track` with its instrument's colour, volume and view, and a name that `other_tracks` do not use."""
    instrument = get_track_instrument(track)
    name = _choose_track_name(track, other_tracks)
    used_names = {other.name for other in other_tracks}
    if name in used_names:
        name = next(numbered for number in count(2) if (numbered := f"{name} {number}") not in used_names)
    mixer = replace(track.mixer, volume=_VOLUMES[instrument])
    view = ("visible", "notation") if track.drums else (*track.view, "tuning")
    return replace(track, name=name, mixer=mixer, colour=_COLOURS[instrument], view=view)


def _choose_track_name(track: Track, other_tracks: Sequence[Track]) -> str:
    if track.name in ROLES:
        return f"{track.name.capitalize()} Guitar"
    if track.drums:
        return _INSTRUMENT_NAMES[DRUMS]
    if track.mixer.program in _WIND_PROGRAMS and DISTORTED in map(get_track_instrument, other_tracks):
        return "Melody"
    return _PROGRAM_NAMES.get(track.mixer.program, _INSTRUMENT_NAMES[get_track_instrument(track)])


def _compute_pan(position: int, track_count: int) -> int:
    """Return the offset from the centre. Tracks form left and right pairs that narrow; an unpaired track is centred."""
    if position == track_count - 1 and track_count % 2:
        return 0
    pair_index, is_right = divmod(position, 2)
    distance = max(_MAX_PAN - _PAN_STEP * pair_index, _MIN_PAN)
    return distance if is_right else -distance
