"""Mutation-based fuzzing of the file readers and writers."""

import random
import re
from contextlib import suppress

import gtr_ctrl
from gtr_ctrl.formats import registry

_BOUNDARY_VALUES = (b"-1", b"0", b"7", b"99", b"300", b"99999", b"", b"x", b"1e99", b"nan", b"-0.5", b"9" * 30)
_ELEMENT_OR_LINE = re.compile(rb"<(\w+)[ >].{0,300}?</\1>|\n[^\n]*")
_DIGIT = re.compile(rb"[0-9]")


def mutate_bytes(data, seed):
    """Return `data` with 1 to 10 random mutations, determined by `seed`."""
    rng = random.Random(seed)
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 3, 10))):
        offset = rng.randrange(len(data))
        source_offset = rng.randrange(len(data))
        match rng.randrange(6):
            case 0:
                data[offset] = rng.choice((0, 127, 128, 255, rng.randrange(256)))
            case 1:
                del data[offset : offset + rng.randrange(1, 30)]
            case 2:  # delete, replace or duplicate an XML element or a line
                target = _ELEMENT_OR_LINE.search(data, offset)
                source = _ELEMENT_OR_LINE.search(data, source_offset)
                if target and source:
                    data[target.start() : rng.choice(target.span())] = rng.choice((b"", bytes(source[0])))
            case _:  # replace a digit with a boundary value
                digit = _DIGIT.search(data, offset, offset + 200)
                offset = digit.start() if digit else offset
                data[offset : offset + 1] = rng.choice(_BOUNDARY_VALUES)
    return bytes(data)


def converts_without_crash(data, formats):
    """Read `data`, write it in `formats` and return whether it was readable. Only GtrCtrlError is caught."""
    try:
        score = registry.loads(data)  # without the model, which is slow and sees only valid Scores
    except gtr_ctrl.GtrCtrlError:
        return False
    for format_name in formats:
        with suppress(gtr_ctrl.GtrCtrlError):
            gtr_ctrl.dumps(score, format_name)
    with suppress(gtr_ctrl.GtrCtrlError):
        gtr_ctrl.evaluate(score)
    return True
