"""Render each part of a Score, and assign it a MIDI port and channels."""

from dataclasses import dataclass, field

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats.midi.channel_allocation import allocate_channels, group_by_bend, merge_groups
from gtr_ctrl.formats.midi.mixer import ChannelSettings, build_settings, merge_drum_settings
from gtr_ctrl.formats.midi.rendering import MidiNote, render_track
from gtr_ctrl.formats.midi.tempo import Timeline
from gtr_ctrl.score import Score
from gtr_ctrl.score.midi_channels import DRUM_CHANNEL


@dataclass(slots=True)
class MidiPart:
    """The content of one track in the MIDI file."""

    settings: ChannelSettings
    port: int = 0
    channels: dict[int, list[MidiNote]] = field(default_factory=dict)  # notes by channel; empty for a silent part


def build_parts(score: Score, timeline: Timeline) -> tuple[list[MidiPart], set[str]]:
    """Return a MidiPart for each of `score.parts`, and the names of the features that are left out."""
    left_out = set()
    parts = [MidiPart(settings) for settings in build_settings(score, timeline)]
    has_solo = any(track.mixer.solo for track in score.tracks)
    melodic_parts = []
    melodic_groups = []
    drum_parts = []
    for part, track_indices in zip(parts, score.parts, strict=True):
        notes = []
        for track in (score.tracks[index] for index in track_indices):
            if not track.mixer.mute and (track.mixer.solo or not has_solo):
                notes += render_track(track, score.bars, timeline)
            elif any(bar.note_count for bar in track.bars):
                left_out.add("muted tracks" if track.mixer.mute else "tracks that are muted by a solo track")
        track = score.tracks[track_indices[0]]
        if not all(0 <= note.key <= 127 for note in notes):
            raise TabError(f'"{track.name}" has a note beyond the range of MIDI; write .gp instead')
        notes.sort(key=lambda note: note.start)
        if notes and track.drums:
            part.channels = {DRUM_CHANNEL: notes}
            drum_parts.append(part)
        elif notes:
            melodic_parts.append(part)
            melodic_groups.append(group_by_bend(notes))

    allocations = allocate_channels(melodic_groups)
    for part, groups, (port, channels) in zip(melodic_parts, melodic_groups, allocations, strict=True):
        part.port = port
        part.channels = dict(zip(channels, merge_groups(groups, len(channels)), strict=True))
        if len(channels) < len(groups):
            left_out.add("bends that overlap other notes once all channels are in use (played in semitone steps)")
        if port:
            left_out.add("the right sounds on a player that ignores MIDI ports (the song needs more than 16 channels)")
    if len(drum_parts) > 1:
        drum_notes = [part.channels[DRUM_CHANNEL] for part in drum_parts]
        shared_settings, is_lossy = merge_drum_settings([part.settings for part in drum_parts], drum_notes)
        for part in drum_parts:
            part.settings = shared_settings
        if is_lossy:
            left_out.add("separate kits, balance and effects of the drum tracks (they share channel 10)")
    return parts, left_out
