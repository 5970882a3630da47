"""Assignment of strings and frets to notes whose pitches are fixed."""

from gtr_ctrl.fingering.assignment import FingeringResult, assign_strings

__all__ = ["FingeringResult", "assign_strings"]
