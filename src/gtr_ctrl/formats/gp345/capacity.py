"""The sizes above which alphaTab or MuseScore rejects a Guitar Pro 5 file."""

from gtr_ctrl.errors import TabError

MAX_COUNTS = {
    "bars": 1000,
    "tracks": 100,
    "strings": 7,
    "beats in a voice": 100,
    "points in a bend": 240,
    "notice lines": 1000,
}
# The sizes of the format's own fields. What exceeds them is truncated and reported.
MAX_LYRIC_LINES = 5
MAX_BARRES = 5  # in a chord diagram
MAX_TRANSITION_BEATS = 127  # the length of a fade or a tempo ramp is a signed byte


def check_count(limit_name: str, count: int, location: str = "the song") -> None:
    """Raise TabError if `count` exceeds `MAX_COUNTS[limit_name]`. `location` is the subject of the message."""
    if count > (limit := MAX_COUNTS[limit_name]):
        raise TabError(
            f"{location} has {count:,} {limit_name}, above Guitar Pro 5's limit of {limit:,}; write .gp instead"
        )
