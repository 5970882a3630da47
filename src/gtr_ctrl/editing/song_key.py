"""The key of a song that is edited."""

from gtr_ctrl.analysis.harmony import Chroma, compute_chroma, compute_share_within
from gtr_ctrl.arrangement.provenance import read_stored_key
from gtr_ctrl.generation.planning import Tonality
from gtr_ctrl.score import Score
from gtr_ctrl.score.harmony import BLUES, Key

_MAX_SHARE_DEFICIT = 0.08  # of the stored key against the estimated one; beyond it, the notes have been changed


def estimate_tonality(song: Score, chroma: Chroma | None = None) -> Tonality:
    """Return the tonality of `chroma`, by default that of all of `song`. A stored key that fits has priority."""
    if chroma is None:
        chroma = compute_chroma(song)
    estimated = Tonality.from_chroma(chroma)
    stored_key = read_stored_key(song)
    if not (stored_key and estimated.key):
        return estimated
    pitch_classes = stored_key.pitch_classes | stored_key.diatonic_key.pitch_classes
    if stored_key.mode == BLUES:  # its chords are major
        pitch_classes |= Key(stored_key.tonic, "mixolydian").pitch_classes
    deficit = compute_share_within(chroma, estimated.key.pitch_classes) - compute_share_within(chroma, pitch_classes)
    return Tonality.from_chroma(chroma, stored_key) if deficit <= _MAX_SHARE_DEFICIT else estimated
