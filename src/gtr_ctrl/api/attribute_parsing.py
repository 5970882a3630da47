"""Parsing of the arguments that hold for a whole take: `tempo`, `time`, `tuning`, `capo` and `swing`."""

from gtr_ctrl import defaults
from gtr_ctrl.api.validation import validate_int
from gtr_ctrl.generation.request import FixedAttributes
from gtr_ctrl.score.parsing import parse_time_signature, parse_tuning


def parse_fixed_attributes(
    tempo: int | None, time: str | None, tuning: str | None, capo: int, swing: bool = False
) -> FixedAttributes:
    return FixedAttributes(
        tempo=validate_tempo(tempo),
        metre=None if time is None else parse_time_signature(time),
        tuning=None if tuning is None else parse_tuning(tuning),
        capo=validate_int("capo", capo, 0, defaults.MAX_CAPO),
        swing=bool(swing),
    )


def validate_tempo(tempo: int | None) -> int | None:
    return None if tempo is None else validate_int("tempo", tempo, defaults.MIN_TEMPO, defaults.MAX_TEMPO)
