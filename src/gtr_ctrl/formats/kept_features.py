"""The names under which writers report Guitar Pro 6 to 8 features that a Score holds only as `kept` XML."""

import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from gtr_ctrl.score import Score

if TYPE_CHECKING:
    from gtr_ctrl.formats.xml_utils import Element

BEAT_SYLLABLES = "syllables placed on beats"
_UNKNOWN_FEATURE = "other Guitar Pro 6 to 8 marks"
_MANUAL_BEAMING = "manual beams and stems"
# By the tag, property name or XProperty id of an element in a bar, a beat or a note. None means that it is reported
# as part of the file's sounds and layout.
_FEATURES_BY_NAME: dict[str, str | None] = {
    "Fermatas": "fermatas",
    "FreeTime": "free time",
    "Hairpin": "hairpins",
    "Legato": "slurs",
    "Fadding": "fade-outs and swells",
    "Lyrics": BEAT_SYLLABLES,
    "Ornament": "ornaments",
    "Golpe": "golpes",
    "DeadSlapped": "dead slaps",
    "Slashed": "slash notation",
    "Clef": "clef changes",
    "Ottavia": "octave clefs",
    "LeftHandTapped": "left-hand taps",
    "Timer": "timers",
    "Rasgueado": "rasgueado patterns",
    "ShowStringNumber": "string numbers",
    "LeftFingering": "open-string fingering",
    **dict.fromkeys(("BarreFret", "BarreString"), "barre marks"),
    **dict.fromkeys(("Slapped", "Popped"), "a second technique on one beat"),
    **dict.fromkeys(("WhammyExtend", "WhammyBarExtend"), "whammy bar extensions"),
    **dict.fromkeys(("Accidental", "ConcertPitch", "TransposedPitch"), "forced accidentals"),
    **dict.fromkeys(("1124204545", "1124204546", "1124204552"), _MANUAL_BEAMING),
    **dict.fromkeys(("TransposedPitchStemOrientation", "TransposedPitchStemOrientationUserDefined"), _MANUAL_BEAMING),
    "UserTransposedPitchStemOrientation": _MANUAL_BEAMING,
    **dict.fromkeys(("XProperties", "TransposeAs", "PrimaryPickupVolume", "PrimaryPickupTone")),
}
_ELEMENT_NAME = re.compile(r'<(?:Property name="|XProperty id=")?(\w*)')

_IS_CHANGE = "[Bar > 0 or Position > 0]"
# XPath expressions, evaluated on <MasterTrack> and on <Track>.
_MASTER_FEATURES = {"master volume, pan and effect changes": f"RSE//Automation{_IS_CHANGE}"}
_TRACK_FEATURES = {
    "sustain pedal": "Automations/Automation[Type = 'SustainPedal']",
    "channel strip and effect automation": f"(RSE | Sounds)//Automation{_IS_CHANGE}",
    "let ring throughout": "LetRingThroughout[. != 'false']",
    "transposed notation": "Transpose[Chromatic != 0] | PartSounding[TranspositionPitch mod 12 != 0]",
    "sound banks": "Sounds/Sound/MIDI[MSB > 0 or LSB > 0]",
}
_OTHER_LYRICS = "the lyrics of further tracks"
KEPT_FEATURES = frozenset(
    {*filter(None, _FEATURES_BY_NAME.values()), _UNKNOWN_FEATURE, *_MASTER_FEATURES, *_TRACK_FEATURES, _OTHER_LYRICS}
)


def find_kept_features(score: Score, fragments: Iterable[str]) -> set[str]:
    """Return the names of the features in `kept` XML. `fragments` is the `kept` XML of the bars, beats and notes."""
    features = {
        _FEATURES_BY_NAME.get(match[1], _UNKNOWN_FEATURE) for match in map(_ELEMENT_NAME.match, fragments) if match
    }
    if not (score.kept or any(track.kept for track in score.tracks)):
        return set(filter(None, features))

    from lxml import etree  # slow to import, and only needed for a Score from a .gp or .gpx file

    parser = etree.XMLParser(resolve_entities=False)
    masters = [master for xml in score.kept[:1] for master in etree.fromstring(xml, parser).iterfind("MasterTrack")]
    tracks = [etree.fromstring(xml, parser) for track in score.tracks for xml in track.kept[:1]]
    return {*filter(None, features), *find_document_features(masters, tracks)}


def find_document_features(masters: Sequence[Element], tracks: Sequence[Element]) -> set[str]:
    """Return the features of <MasterTrack> and <Track> elements that have no field in a Score."""
    features = {
        name
        for paths, elements in ((_MASTER_FEATURES, masters), (_TRACK_FEATURES, tracks))
        for name, path in paths.items()
        if any(element.xpath(path) for element in elements)
    }
    if sum(bool(track.xpath("Lyrics/Line/Text[normalize-space()]")) for track in tracks) > 1:
        features.add(_OTHER_LYRICS)
    return features
