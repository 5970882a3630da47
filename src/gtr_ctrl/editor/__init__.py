"""Manual edits of a Score: notes, rhythm, techniques, bars and tracks.

Each function returns a new Score that shares its unchanged bars with the argument, and raises RequestError for an
edit that is impossible. Tracks, bars, beats, voices and strings are numbered from 1.
"""

from gtr_ctrl.editor.bar_properties import set_marker, set_repeat, set_tempo, set_time_signature
from gtr_ctrl.editor.bars import clear_bars, delete_bars, insert_bars
from gtr_ctrl.editor.beats import delete_beat, insert_beat, set_chord_name, set_duration
from gtr_ctrl.editor.clipboard import copy_bars, paste_bars
from gtr_ctrl.editor.notes import delete_note, set_fret, set_rest, set_tie
from gtr_ctrl.editor.positions import Position, get_bar_fill, get_beat, get_note
from gtr_ctrl.editor.techniques import TECHNIQUES, list_techniques, set_bend, set_technique, set_technique_in_bars
from gtr_ctrl.editor.tracks import add_empty_track, create_song, remove_track, rename_track

__all__ = [
    "TECHNIQUES", "Position", "add_empty_track", "clear_bars", "copy_bars", "create_song", "delete_bars", "delete_beat",
    "delete_note", "get_bar_fill", "get_beat", "get_note", "insert_bars", "insert_beat", "list_techniques",
    "paste_bars", "remove_track", "rename_track", "set_bend", "set_chord_name", "set_duration", "set_fret",
    "set_marker", "set_repeat", "set_rest", "set_technique", "set_technique_in_bars", "set_tempo", "set_tie",
    "set_time_signature",
]  # fmt: skip
