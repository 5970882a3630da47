"""The Score, an immutable representation of a tab. `replace` returns a modified copy of any part of it."""

from msgspec.structs import replace

from gtr_ctrl.score.duration import QUARTER, WHOLE, Duration, Metre
from gtr_ctrl.score.model import (
    MAX_STRINGS,
    MAX_VOICES,
    Bar,
    Credits,
    Fermata,
    Lyrics,
    Marker,
    Master,
    Mixer,
    Page,
    PartialCapo,
    Score,
    TempoChange,
    Track,
    TrackBar,
)
from gtr_ctrl.score.notes import (
    Beaming,
    Beat,
    Bend,
    BendPoint,
    ChordDiagram,
    Fade,
    Grace,
    Harmonic,
    MixChange,
    Note,
    Sound,
    Strum,
    Trill,
)

__all__ = [
    "MAX_STRINGS", "MAX_VOICES", "QUARTER", "WHOLE", "Bar", "Beaming", "Beat", "Bend", "BendPoint", "ChordDiagram",
    "Credits", "Duration", "Fade", "Fermata", "Grace", "Harmonic", "Lyrics", "Marker", "Master", "Metre", "MixChange",
    "Mixer", "Note", "Page", "PartialCapo", "Score", "Sound", "Strum", "TempoChange", "Track", "TrackBar", "Trill",
    "replace",
]  # fmt: skip
