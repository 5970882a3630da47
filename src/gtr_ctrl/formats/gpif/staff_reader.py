"""Read the <Bar> elements of a staff into a Track."""

from itertools import accumulate

from lxml import etree

from gtr_ctrl.formats import limits
from gtr_ctrl.formats.gpif import constants
from gtr_ctrl.formats.gpif.automations import find_automations
from gtr_ctrl.formats.gpif.beat_reader import BeatReader
from gtr_ctrl.formats.gpif.elements import (
    ElementPools,
    find_elements,
    get_children,
    get_default_clef,
    get_int,
    get_own_text,
    get_sound_id,
    get_text,
    parse_enum,
    serialize_kept,
)
from gtr_ctrl.formats.gpif.track_reader import Staff
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score import MAX_STRINGS, MAX_VOICES, Bar, MixChange, Track, TrackBar, replace
from gtr_ctrl.score.notes import Kept
from gtr_ctrl.score.refretting import refret_to_best_tuning

_KNOWN_TAGS = {"Voices", "Clef", "SimileMark"}
_TRACK_CLEFS = {"G2": (0, 0), "F4": (12, 12)}  # values of `Track.clefs`


class StaffReader:
    """Reads the staves of one document, and enforces the limit on their total beat count."""

    def __init__(self, pools: ElementPools, bars: list[Bar], unsupported: set[str]) -> None:
        """`unsupported` receives the name of each feature that a Score cannot hold."""
        self._pools = pools
        self._bars = bars
        self._unsupported = unsupported
        self._beat_count = 0

    def read_track(self, staff: Staff, bar_ids: list[str]) -> Track:
        """Return `staff.track` with the bars that `bar_ids` refers to."""
        track = staff.track
        beat_reader = BeatReader(self._pools, staff, self._unsupported)
        track_bars: list[TrackBar] = []
        clefs = []
        for bar_id, bar in zip(bar_ids, self._bars, strict=True):
            element = etree.Element("Bar") if bar_id == constants.NULL_ID else self._pools["Bars"][bar_id]
            children = get_children(element)
            voices = [
                () if voice_id == constants.NULL_ID else beat_reader.read_voice(voice_id, bar.key < 0)
                for voice_id in get_own_text(children.get("Voices")).split()[:MAX_VOICES]
            ]
            while voices and not voices[-1]:
                voices.pop()
            simile = parse_enum(constants.SIMILES, get_own_text(children.get("SimileMark")))
            simile_distance = 1 if simile == "one" else 2
            if simile and len(track_bars) >= simile_distance:
                voices = list(track_bars[-simile_distance].voices)
            self._beat_count += sum(map(len, voices))
            limits.check_limit("beats", self._beat_count)
            clefs.append(get_own_text(children.get("Clef")).capitalize())
            kept: Kept = ()
            if not _KNOWN_TAGS.issuperset(children):
                kept = serialize_kept(child for child in element if child.tag not in _KNOWN_TAGS)
            track_bars.append(TrackBar(tuple(voices), simile=simile, kept=kept))
        track = replace(track, bars=tuple(track_bars))
        if track.drums:
            strings = (note.string for beat in track.distinct_beats for note in beat.notes)
            track = replace(track, tuning=(0,) * max(len(track.tuning), max(strings, default=0)))
        elif not staff.is_fretted:
            track = refret_to_best_tuning(track, MAX_STRINGS)
        return _attach_clefs(track, clefs)


def _attach_clefs(track: Track, clefs: list[str]) -> Track:
    """Make the first bar's clef the track's clef, and keep each other clef as XML in its bar."""
    if not track.drums and clefs[0] in _TRACK_CLEFS and clefs[0] != get_default_clef(track):
        track = replace(track, clefs=_TRACK_CLEFS[clefs[0]])
    default_clef = get_default_clef(track)
    track_bars = [
        replace(bar, kept=(*bar.kept, f"<Clef>{clef}</Clef>")) if clef.isalnum() and clef != default_clef else bar
        for bar, clef in zip(track.bars, clefs, strict=True)
    ]
    return replace(track, bars=tuple(track_bars))


def attach_sound_changes(track: Track, track_element: Element, bars: list[Bar]) -> Track:
    """Return `track` with each Sound automation on the first beat of the first voice at or after its position."""
    if len(sounds := find_elements(track_element, "Sounds/Sound")) < 2:
        return track
    programs = {get_sound_id(sound): get_int(sound, "MIDI/Program") % 128 for sound in sounds}
    track_bars = list(track.bars)
    current_preset = next(iter(programs), "")
    for first_index, tick, automation in find_automations(track_element, "Automations/Automation", "Sound", bars):
        preset = get_text(automation, "Value")
        if preset == current_preset or preset not in programs:
            continue
        for bar_index in range(first_index, len(track_bars)):
            bar = track_bars[bar_index]
            beats = list(bar.voices[0]) if bar.voices else []
            onsets = list(accumulate((beat.ticks for beat in beats), initial=0))[:-1]
            min_onset = tick if bar_index == first_index else 0
            beat_index = next((index for index, onset in enumerate(onsets) if onset >= min_onset), None)
            if beat_index is not None:
                mix = replace(beats[beat_index].mix or MixChange(), program=programs[preset], preset=preset)
                beats[beat_index] = replace(beats[beat_index], mix=mix)
                track_bars[bar_index] = replace(bar, voices=(tuple(beats), *bar.voices[1:]))
                current_preset = preset
                break
    return replace(track, bars=tuple(track_bars))
