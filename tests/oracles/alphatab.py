"""alphaTab, an independent reader of Guitar Pro files, run under Node. It uses 960 ticks per quarter note."""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from gtr_ctrl.score.drums import get_general_midi_number

_ORACLE_DIRECTORY = Path(__file__).parent
AVAILABLE = shutil.which("node") is not None and (_ORACLE_DIRECTORY.parent.parent / "node_modules").is_dir()
DRIFT = 14  # ticks; alphaTab rounds each tuplet duration down, so its onsets drift within a bar


class OracleNote(NamedTuple):
    staff: int
    bar: int
    voice: int
    onset: int
    length: int  # 0 for a grace note
    pitch: int
    string: int  # from the lowest, which is 1
    fret: int
    tie: bool
    effects: dict


class OracleSong:
    """What alphaTab read from one file, with its known reading errors corrected."""

    def __init__(self, response, suffix):
        self.title = response["title"]
        self.tempo = response["tempo"]
        self.bars = response["bars"]
        self.staves = response["staves"]
        self.midi = [tuple(onset) for onset in response["midi"]]  # (track index, tick, MIDI key)
        self.syllables = sorted(map(tuple, response["syllables"]))  # (staff index, line index, bar index, tick, text)

        def map_drum(number):  # alphaTab reads Guitar Pro 6's ride bell as the bell of the second ride
            return 53 if suffix == ".gpx" and number == 127 else get_general_midi_number(number)

        notes = [OracleNote(*note) for note in response["notes"]]
        notes = [note for note in notes if note.pitch or not self.staves[note.staff]["drums"]]  # drum 0 is silent
        if suffix in (".gp3", ".gp4"):  # these have no heavy accent; alphaTab misreads the dotted-note flag as one
            for note in (note for note in notes if note.effects.get("accent") == 2):
                del note.effects["accent"]
        self.notes = [
            note._replace(pitch=map_drum(note.pitch)) if self.staves[note.staff]["drums"] else note for note in notes
        ]

    def list_onsets(self):
        return Counter((note.staff, note.bar, note.onset, note.pitch) for note in self.notes if not note.tie)

    def list_effects(self):
        return Counter(
            (note.staff, note.bar, note.onset, note.pitch, *effect)
            for note in self.notes
            for effect in note.effects.items()
        )


class UnreadableFileError(Exception):
    """alphaTab rejected the file."""


class AlphaTab:
    """A context manager for one Node process, which reads any number of files."""

    def __enter__(self):
        command = ["node", str(_ORACLE_DIRECTORY / "alphatab.mjs")]
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8")
        return self

    def __exit__(self, *error):
        self._process.communicate()

    def read(self, path, midi=False):
        print(json.dumps({"path": str(path), "midi": midi}), file=self._process.stdin, flush=True)
        response = json.loads(self._process.stdout.readline())
        if "error" in response:
            raise UnreadableFileError(response["error"])
        return OracleSong(response, Path(path).suffix.lower())
