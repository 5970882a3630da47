"""Reads a Guitar Pro 3, 4 or 5 file as a Score."""

import struct
from typing import Any

import guitarpro as gp

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats.approximations import decode_endings
from gtr_ctrl.formats.charsets import detect_charset
from gtr_ctrl.formats.gp345 import constants
from gtr_ctrl.formats.gp345.beat_reader import read_sound
from gtr_ctrl.formats.gp345.parser import GP3Parser, create_parser
from gtr_ctrl.score import Bar, Credits, Lyrics, Marker, Master, Metre, Mixer, Page, Score, TempoChange, Track, TrackBar
from gtr_ctrl.score.duration import NOTE_VALUES

_DEFAULT_BPM = 120
_DEFAULT_MASTER_VOLUME = 100
_BASS_CLEF_PITCH = 35  # PyGuitarPro transposes the clef by an octave if the lowest string is below this


def read_score(data: bytes, charset: str | None) -> Score:
    """Parse `data`. If `charset` is None, it is detected from the file's text. Raises TabError for a corrupt file."""
    parser = create_parser(data, charset)
    song = _parse_song(parser)
    if charset is None and (detected_charset := detect_charset([field for field in parser.text_fields if field])):
        return read_score(data, detected_charset)
    headers = zip(song.measureHeaders, parser.tempos, strict=True)
    credits = {field: getattr(song, attribute) for attribute, field in constants.CREDIT_FIELDS.items()}
    lyric_lines = tuple((line.startingMeasure, line.lyrics) for line in song.lyrics.lines)
    master = song.masterEffect
    return Score(
        bars=tuple(_read_bar(header, tempos, parser.directions) for header, tempos in headers),
        tracks=tuple(_read_track(track, bars) for track, bars in zip(song.tracks, parser.bars, strict=True)),
        tempo=TempoChange(
            float(song.tempo if song.tempo > 0 else _DEFAULT_BPM), name=song.tempoName, hidden=song.hideTempo
        ),
        credits=Credits(**credits, notice=tuple(song.notice)),
        lyrics=Lyrics(song.lyrics.trackChoice, lyric_lines) if any(text for _, text in lyric_lines) else None,
        page=None if song.pageSetup == gp.PageSetup() else _read_page(song.pageSetup),
        master=Master(master.volume or _DEFAULT_MASTER_VOLUME, master.reverb, _read_equalizer(master.equalizer)),
    )


def _parse_song(parser: GP3Parser) -> Any:
    try:
        song = parser.parse_song()
    except (gp.GPException, struct.error, ValueError) as error:
        if isinstance(error.__cause__, TabError):  # PyGuitarPro wraps an exceeded limit
            raise error.__cause__ from None
        location = str(error).partition(", got")[0] if isinstance(error, gp.GPException) else "reading its header"
        problem = "cut short" if parser.is_at_end else "damaged"
        raise TabError(f"it is {problem} ({location}); save or download it again") from error
    if not song.tracks or not song.measureHeaders:
        raise TabError("it is damaged (no tracks or no bars); save or download it again")
    return song


def _read_bar(header: Any, tempos: list[TempoChange], directions: dict[str, int]) -> Bar:
    signature = header.timeSignature
    metre = Metre(signature.numerator, signature.denominator.value)
    if metre.beats < 1 or metre.unit not in NOTE_VALUES:
        raise TabError(
            f"it is damaged (bar {header.number} is in {metre.beats}/{metre.unit}); correct that bar's time signature"
        )
    key, is_minor = header.keySignature.value
    return Bar(
        metre=metre,
        key=key,
        minor=bool(is_minor),
        swing=constants.SWINGS.get(header.tripletFeel),
        tempos=tuple(sorted(tempos, key=lambda tempo: tempo.tick)),
        marker=header.marker and Marker(header.marker.title, _read_color(header.marker.color)),
        repeat_open=header.isRepeatOpen,
        repeat_plays=max(header.repeatClose + 1, 0),
        endings=decode_endings(header.repeatAlternative),
        directions=tuple(name for name, bar_number in directions.items() if bar_number == header.number),
        double_bar=header.hasDoubleBar,
        beam_groups=tuple(signature.beams),
    )


def _read_track(track: Any, bars: list[TrackBar]) -> Track:
    tuning = tuple(string.value for string in track.strings)
    if not tuning:
        raise TabError(f"it is damaged (track {track.number} has no strings); save or download it again")
    view = [option for attribute, option in constants.TRACK_VIEW_OPTIONS.items() if getattr(track, attribute)]
    view += [
        option for attribute, option in constants.SETTINGS_VIEW_OPTIONS.items() if getattr(track.settings, attribute)
    ]
    clefs = (track.clefTranspose, track.clefTransposeSecondary)
    default_clefs = (None, 12 if tuning[-1] < _BASS_CLEF_PITCH else 0)  # what PyGuitarPro writes when given None
    return Track(
        name=track.name,
        tuning=tuning,
        bars=tuple(bars),
        capo=track.offset,
        drums=track.isPercussionTrack or track.channel.isPercussionChannel,
        frets=track.fretCount,
        twelve_string=track.is12StringedGuitarTrack,
        banjo=track.isBanjoTrack,
        mixer=_read_mixer(track),
        colour=_read_color(track.color),
        view=tuple(view),
        clefs=None if all(clef in default_clefs for clef in clefs) else clefs,
    )


def _read_mixer(track: Any) -> Mixer:
    channel = track.channel
    return Mixer(
        program=channel.instrument,
        bank=channel.bank,
        port=track.port,
        channel=channel.channel,
        effect_channel=channel.effectChannel,
        **{name: getattr(channel, name) for name in constants.MIXER_CONTROLS},
        mute=track.isMute,
        solo=track.isSolo,
        sampled=track.useRSE,
        sound=read_sound(track.rse.instrument),
        equaliser=_read_equalizer(track.rse.equalizer),
        humanise=track.rse.humanize,
        accentuation=track.rse.autoAccentuation.value,
    )


def _read_color(color: Any) -> tuple[int, int, int]:
    return color.r, color.g, color.b


def _read_equalizer(equalizer: Any) -> tuple[float, ...]:
    """Return the level of each band and then the gain, or () if all are 0."""
    levels = (*equalizer.knobs, equalizer.gain)
    return levels if any(levels) else ()


def _read_page(setup: Any) -> Page:
    margin = setup.pageMargin
    return Page(
        size=(setup.pageSize.x, setup.pageSize.y),
        margins=(margin.right, margin.top, margin.left, margin.bottom),  # PyGuitarPro's reader swaps left and right
        scale=setup.scoreSizeProportion,
        shown=int(setup.headerAndFooter),
        templates=tuple(getattr(setup, name) for name in constants.PAGE_TEMPLATES),
    )
