"""MIDI channels for a Score's tracks."""

from collections.abc import Iterator, Sequence
from itertools import count, islice

from msgspec.structs import replace

from gtr_ctrl.score.model import Mixer, Track

CHANNELS_PER_PORT = 16
DRUM_CHANNEL = 9  # channel 10, counted from 0
MELODIC_CHANNELS = tuple(channel for channel in range(CHANNELS_PER_PORT) if channel != DRUM_CHANNEL)  # of one port
_PORT_COUNT = 4  # in Guitar Pro


def _iter_melodic_channels() -> Iterator[int]:
    """Yield the channel indices of consecutive ports, without their drum channels."""
    return (channel for channel in count() if channel % CHANNELS_PER_PORT != DRUM_CHANNEL)


def _set_channels(track: Track, channel: int, effect_channel: int) -> Track:
    port = channel // CHANNELS_PER_PORT + 1
    return replace(track, mixer=replace(track.mixer, port=port, channel=channel, effect_channel=effect_channel))


def assign_channels(tracks: tuple[Track, ...]) -> tuple[Track, ...]:
    """Return `tracks` with drums on channel 10 and a separate channel for each other track.

    Each melodic track also gets an effect channel for its bends, if all of them then fit on one port.
    """
    channels = (channel % (_PORT_COUNT * CHANNELS_PER_PORT) for channel in _iter_melodic_channels())
    has_effect_channels = 2 * sum(not track.drums for track in tracks) < CHANNELS_PER_PORT
    assigned = []
    for track in tracks:
        channel = DRUM_CHANNEL if track.drums else next(channels)
        effect_channel = next(channels) if has_effect_channels and not track.drums else channel
        assigned.append(_set_channels(track, channel, effect_channel))
    return tuple(assigned)


def assign_free_channel(track: Track, others: Sequence[Track]) -> Track:
    """Return `track` on channels that `others` do not use.

    Guitar Pro 5 stores one mixer per channel, so a drum track takes the mixer of any drum track in `others`.
    """
    if track.drums:
        default_mixer = _set_channels(track, DRUM_CHANNEL, DRUM_CHANNEL).mixer
        mixer = next((other.mixer for other in others if other.drums), default_mixer)
        return replace(track, mixer=replace(mixer, mute=False, solo=False))
    used = {channel for other in others for channel in (other.mixer.channel, other.mixer.effect_channel)}
    channel, effect_channel = islice((channel for channel in _iter_melodic_channels() if channel not in used), 2)
    if effect_channel // CHANNELS_PER_PORT != channel // CHANNELS_PER_PORT:
        effect_channel = channel
    return _set_channels(track, channel, effect_channel)


def _get_channel_settings(mixer: Mixer) -> tuple[int, ...]:
    """Return the settings that Guitar Pro 5 stores per channel instead of per track."""
    return mixer.program, mixer.volume, mixer.balance, mixer.chorus, mixer.reverb, mixer.phaser, mixer.tremolo


def _select_main_channels(mixers: dict[int, Mixer]) -> dict[int, int] | None:
    """Return {track index: channel of the first port}, or None if the tracks have too many distinct settings."""
    settings = {index: _get_channel_settings(mixer) for index, mixer in mixers.items()}
    channel_settings: dict[int, tuple[int, ...]] = {}
    channels = {
        index: mixer.channel
        for index, mixer in mixers.items()
        if mixer.channel in MELODIC_CHANNELS
        and channel_settings.setdefault(mixer.channel, settings[index]) == settings[index]
    }
    effect_channels = {mixers[index].effect_channel for index in channels}
    free = sorted(
        (channel for channel in MELODIC_CHANNELS if channel not in channel_settings), key=effect_channels.__contains__
    )
    unassigned = [index for index in mixers if index not in channels]
    if len(unassigned) <= len(free):
        return channels | dict(zip(unassigned, free, strict=False))
    # Tracks with equal settings share a channel, but only once the channels are used up.
    first_tracks = {value: index for index, value in reversed(settings.items())}
    if len(first_tracks) > len(MELODIC_CHANNELS):
        return None
    by_priority = sorted(mixers, key=lambda index: first_tracks[settings[index]] != index)
    channels = dict(zip(sorted(by_priority[: len(MELODIC_CHANNELS)]), MELODIC_CHANNELS, strict=False))
    return {index: channels.get(index, channels[first_tracks[settings[index]]]) for index in mixers}


def move_to_first_port(tracks: tuple[Track, ...]) -> tuple[Track, ...] | None:
    """Return `tracks` on the first port, with one set of settings per channel. None if they do not fit there.

    Readers of Guitar Pro 5 files disagree on how further ports are numbered. A track keeps its channel where it can.
    """
    mixers = {index: track.mixer for index, track in enumerate(tracks) if not track.drums}
    channels = _select_main_channels(mixers)
    if channels is None:
        return None
    moved = {index: channel for index, channel in channels.items() if channel != mixers[index].channel}
    kept_effect_channels = {
        index: mixer.effect_channel
        for index, mixer in mixers.items()
        if index not in moved
        and mixer.effect_channel < CHANNELS_PER_PORT
        and mixer.effect_channel not in moved.values()
    }
    used = {*channels.values(), *kept_effect_channels.values()}
    free = (channel for channel in MELODIC_CHANNELS if channel not in used)
    fitted = []
    for index, track in enumerate(tracks):
        if track.drums:
            channel = DRUM_CHANNEL
            effect_channel = track.mixer.effect_channel if track.mixer.channel == channel else channel
        else:
            channel = channels[index]
            effect_channel = kept_effect_channels[index] if index in kept_effect_channels else next(free, channel)
        fitted.append(_set_channels(track, channel, effect_channel))
    return tuple(fitted)
