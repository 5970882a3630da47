"""Metric accents for drum and bass tracks in which no dynamics are written."""

from typing import NamedTuple

from gtr_ctrl.score import QUARTER, Metre, Track
from gtr_ctrl.score.drums import get_drum
from gtr_ctrl.score.instruments import BASS, get_track_instrument
from gtr_ctrl.score.notes import FORTE


class _VelocityOffsets(NamedTuple):
    """MIDI velocity to add, by position in the bar."""

    downbeat: int
    beat: int
    eighth: int  # the other eighth notes
    subdivision: int  # everything else


_BASS_OFFSETS = _VelocityOffsets(8, 2, -6, -12)
_TIMEKEEPING_OFFSETS = _VelocityOffsets(0, -6, -22, -30)
_OFFSETS_BY_DRUM_FAMILY = {
    "kickDrum": _VelocityOffsets(16, 10, 0, -6),
    "snare": _VelocityOffsets(14, 14, 2, -10),
    **dict.fromkeys(("hiHat", "ride", "tambourine"), _TIMEKEEPING_OFFSETS),
}
_OTHER_DRUM_OFFSETS = _VelocityOffsets(12, 8, 0, -8)


def needs_metric_accents(track: Track) -> bool:
    """Return whether `track` is a drum or bass track whose notes all have the default dynamic."""
    is_rhythm_section = track.drums or get_track_instrument(track) == BASS
    return is_rhythm_section and all(note.velocity == FORTE for beat in track.distinct_beats for note in beat.notes)


def get_metric_accent(tick: int, metre: Metre, drum_number: int | None) -> int:
    """Return the velocity offset of a note at `tick` in its bar. `drum_number` is None for a bass."""
    offsets = _BASS_OFFSETS
    if drum_number is not None:
        offsets = _OFFSETS_BY_DRUM_FAMILY.get(get_drum(drum_number).family, _OTHER_DRUM_OFFSETS)
    if tick == 0:
        return offsets.downbeat
    if tick % metre.pulse_ticks == 0:
        return offsets.beat
    is_eighth = tick % (QUARTER // 2) == 0 or tick % QUARTER == 2 * QUARTER // 3  # straight or swung
    return offsets.eighth if is_eighth else offsets.subdivision
