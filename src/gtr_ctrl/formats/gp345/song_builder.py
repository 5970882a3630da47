"""Conversion of a Score's metadata, bar headers and track settings to a `gp.Song` without beats."""

from typing import Any

import guitarpro as gp

from gtr_ctrl.formats.approximations import encode_endings
from gtr_ctrl.formats.gp345 import constants
from gtr_ctrl.formats.gp345.beat_writer import build_sound
from gtr_ctrl.score import Bar, Page, Score, Track
from gtr_ctrl.utils.mappings import reverse_lookup


def build_song(score: Score) -> Any:
    """Return the `gp.Song` for a normalized `score`. The writer takes bars and beats from the Score itself."""
    master = score.master
    song = gp.Song(
        **{attribute: getattr(score.credits, field) for attribute, field in constants.CREDIT_FIELDS.items()},
        notice=list(score.credits.notice),
        pageSetup=_build_page_setup(score.page) if score.page else gp.PageSetup(),
        tempoName=score.tempo.name,
        tempo=max(round(score.tempo.bpm), 1),
        hideTempo=score.tempo.hidden,
        key=gp.KeySignature((score.bars[0].key, 0)),
        measureHeaders=[gp.MeasureHeader()] * len(score.bars),
        tracks=[],
        masterEffect=gp.RSEMasterEffect(master.volume, master.reverb, _build_equalizer(master.equaliser)),
    )
    if score.lyrics:
        song.lyrics.trackChoice = score.lyrics.track
        for line, (bar_number, text) in zip(song.lyrics.lines, score.lyrics.lines, strict=False):
            line.startingMeasure = bar_number
            line.lyrics = text
    song.tracks = [_build_track(song, track_number, track) for track_number, track in enumerate(score.tracks, 1)]
    return song


def build_header(bar: Bar) -> Any:
    """Return the `gp.MeasureHeader` for `bar`."""
    swing_unit = bar.swing and bar.swing.rpartition("_")[2]  # "dotted_eighth" is approximated as "eighth"
    return gp.MeasureHeader(
        hasDoubleBar=bar.double_bar,
        keySignature=gp.KeySignature((bar.key, int(bar.minor))),
        timeSignature=gp.TimeSignature(bar.metre.beats, gp.Duration(bar.metre.unit), list(bar.beam_groups)),
        marker=bar.marker and gp.Marker(bar.marker.label, gp.Color(*bar.marker.colour)),
        isRepeatOpen=bar.repeat_open,
        repeatAlternative=encode_endings(bar.endings),
        repeatClose=bar.repeat_plays - 1,
        tripletFeel=reverse_lookup(constants.SWINGS, swing_unit, gp.TripletFeel.none),
    )


def _build_track(song: Any, track_number: int, track: Track) -> Any:
    mixer = track.mixer
    levels = {name: getattr(mixer, name) for name in constants.MIXER_CONTROLS}
    settings = {attribute: option in track.view for attribute, option in constants.SETTINGS_VIEW_OPTIONS.items()}
    gp_track = gp.Track(
        song,
        track_number,
        fretCount=track.frets,
        offset=track.capo,
        isPercussionTrack=track.drums,
        is12StringedGuitarTrack=track.twelve_string,
        isBanjoTrack=track.banjo,
        isSolo=mixer.solo,
        isMute=mixer.mute,
        **{attribute: option in track.view for attribute, option in constants.TRACK_VIEW_OPTIONS.items()},
        name=track.name,
        measures=[],
        strings=[gp.GuitarString(string_number, pitch) for string_number, pitch in enumerate(track.tuning, 1)],
        port=mixer.port,
        channel=gp.MidiChannel(mixer.channel, mixer.effect_channel, mixer.program, **levels, bank=mixer.bank),
        color=gp.Color(*track.colour),
        settings=gp.TrackSettings(**settings),
        useRSE=mixer.sampled,
        rse=gp.TrackRSE(
            build_sound(mixer.sound),
            _build_equalizer(mixer.equaliser),
            mixer.humanise,
            gp.Accentuation(mixer.accentuation),
        ),
    )
    gp_track.clefTranspose, gp_track.clefTransposeSecondary = track.clefs or (None, None)
    # PyGuitarPro takes the bar count from this list, and needs a bar as the parent of each beat.
    gp_track.measures = [gp.Measure(gp_track, song.measureHeaders[0], voices=[])] * len(song.measureHeaders)
    return gp_track


def _build_equalizer(levels: tuple[float, ...]) -> Any:
    if not levels:
        return gp.RSEEqualizer()
    *band_levels, gain = levels
    return gp.RSEEqualizer(band_levels, gain)


def _build_page_setup(page: Page) -> Any:
    left, top, right, bottom = page.margins
    return gp.PageSetup(
        gp.Point(*page.size),
        gp.Padding(left=left, top=top, right=right, bottom=bottom),
        page.scale + 0.001,  # PyGuitarPro rounds it down to a whole percentage
        page.shown,
        *page.templates,
    )
