"""MIDI ports and channels as a Guitar Pro 5 file stores them.

The file has a table of programs and levels for 4 ports of 16 channels. alphaTab 1.9 indexes it by port and channel;
alphaTab 1.8 and MuseScore ignore the port. They agree on port 1, and on another port only where the same channel of
port 1 has the same settings.
"""

from gtr_ctrl.formats.gp345.constants import MIXER_CONTROLS, PORT_COUNT
from gtr_ctrl.score import Mixer, Track, replace
from gtr_ctrl.score.midi_channels import CHANNELS_PER_PORT, assign_channels, move_to_first_port


def normalize_channels(tracks: tuple[Track, ...], left_out: set[str]) -> tuple[Track, ...]:
    """Return `tracks` on channels for which every reader finds the same settings, as far as the table allows."""
    if len({(track.mixer.program, _get_levels(track.mixer)) for track in tracks if track.drums}) > 1:
        left_out.add("separate kits and levels of drum tracks")
    if first_port_tracks := move_to_first_port(tracks):
        return first_port_tracks
    tracks_by_program = move_to_first_port(tuple(replace(track, mixer=Mixer(track.mixer.program)) for track in tracks))
    lost_setting = "levels" if tracks_by_program else "sounds"
    left_out.add(f"the {lost_setting} of tracks past 15 channels, in readers that ignore MIDI ports (.gp keeps them)")
    if not tracks_by_program:
        return assign_channels(tracks)
    # A channel number has one program on every port, and each port has another set of levels.
    port_indices: dict[int, dict[tuple[int, ...], int]] = {}  # by channel, then by levels
    assigned_tracks = []
    for track, assigned in zip(tracks, tracks_by_program, strict=True):
        port_index_by_levels = port_indices.setdefault(assigned.mixer.channel, {})
        port_index = 0
        if not track.drums:
            port_index = port_index_by_levels.setdefault(
                _get_levels(track.mixer), len(port_index_by_levels) % PORT_COUNT
            )
        channel = port_index * CHANNELS_PER_PORT + assigned.mixer.channel
        mixer = replace(track.mixer, port=port_index + 1, channel=channel, effect_channel=channel)
        assigned_tracks.append(replace(track, mixer=mixer))
    return tuple(assigned_tracks)


def _get_levels(mixer: Mixer) -> tuple[int, ...]:
    return tuple(getattr(mixer, name) for name in MIXER_CONTROLS)
