"""Size limits for tabs. Each is far above real songs, and bounds the time and memory that one file can cost."""

from gtr_ctrl.errors import TabError
from gtr_ctrl.score.model import MAX_BARS, MAX_TRACKS

_MB = 2**20
# Each key is also the unit that the error message shows.
LIMITS = {
    "bytes": 32 * _MB,
    "bytes of XML": 64 * _MB,
    "bytes in its archive": 256 * _MB,  # a .gp file may hold backing audio
    "bytes of MIDI": 2 * _MB,
    "bytes of text tab": 4 * _MB,
    "lines": 100_000,
    "staves": 5_000,
    "characters in a line": 5_000,
    "columns of notes": 100_000,
    "columns of notes in a bar": 512,
    "bars of text tab in all tracks": 100_000,
    "bars": MAX_BARS,
    "tracks": MAX_TRACKS,
    "beats": 1_000_000,
    "quarter notes in all its MIDI tracks": 250_000,
    "pitch bend points": 1_000_000,
    "notes in a beat": 20,
    "bars with its repeats played": 5 * MAX_BARS,
}


def check_limit(limit_name: str, count: int) -> None:
    """Raise TabError if `count` exceeds `LIMITS[limit_name]`."""
    limit = LIMITS[limit_name]
    if count <= limit:
        return
    if limit_name.startswith("bytes"):
        description = f"{limit // _MB} MB{limit_name.removeprefix('bytes')}"
    else:
        description = f"{limit:,} {limit_name}"
    raise TabError(f"it has more than the limit of {description}; split or shorten the song")
