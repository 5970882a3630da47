"""Temporary default values for PyGuitarPro's enums, which otherwise reject values that occur in real files."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import guitarpro as gp

_DEFAULT_MEMBERS = (
    gp.Accentuation.none,
    gp.BeatStatus.rest,
    gp.BeatStrokeDirection.none,
    gp.ChordAlteration.perfect,
    gp.GraceEffectTransition.none,
    gp.KeySignature.CMajor,
    gp.LineBreak.none,
    gp.Octave.none,
    gp.SlapEffect.none,
    gp.SlideType.none,
    gp.TripletFeel.none,
)
_patch_lock = threading.Lock()  # the enum classes are shared by all threads


@contextmanager
def use_lenient_enums() -> Iterator[None]:
    """Within the context, constructing one of these enums from an unknown value returns its default member."""
    with _patch_lock:
        for member in _DEFAULT_MEMBERS:
            type(member)._missing_ = lambda _, member=member: member
        try:
            yield
        finally:
            for member in _DEFAULT_MEMBERS:
                del type(member)._missing_
