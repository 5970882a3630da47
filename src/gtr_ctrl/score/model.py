"""Bars, tracks and the Score that holds them."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Literal

from msgspec.structs import replace

from gtr_ctrl.score.base import Value
from gtr_ctrl.score.duration import Metre
from gtr_ctrl.score.notes import Beat, ChordDiagram, Kept, Sound

MAX_STRINGS = 10
MAX_VOICES = 4
MAX_BARS = 10_000
MAX_TRACKS = 128

Colour = tuple[int, int, int]
SIGNS = ("Coda", "Double Coda", "Segno", "Segno Segno", "Fine")
JUMPS = (
    *(
        f"Da {start}{end}"
        for start in ("Capo", "Segno", "Segno Segno")
        for end in ("", " al Coda", " al Double Coda", " al Fine")
    ),
    *("Da Coda", "Da Double Coda"),
)
Swing = Literal["eighth", "sixteenth", "dotted_eighth", "dotted_sixteenth", "scottish_eighth", "scottish_sixteenth"]


def get_default_swing(metre: Metre) -> Swing:
    """Return the swing that divides the beats of `metre`. Eighth notes are beats themselves in 6/8 or 7/8."""
    return "eighth" if metre.unit <= 4 else "sixteenth"


class TempoChange(Value, frozen=True):
    """A tempo, and the position in a bar at which it takes effect."""

    bpm: float  # quarter notes per minute
    tick: int = 0  # from the start of the bar
    ramp: int = 0  # the length of the transition to `bpm`, in beats
    name: str = ""
    hidden: bool = False
    track: int = 0  # Guitar Pro 3 to 5 and DadaGP attach a change to a beat of the track with this index
    unit: float = 1.0  # the note value of the printed mark, in quarter notes: 1.5 is a dotted quarter
    linear: bool = False  # the tempo changes gradually from here to the next TempoChange


class Marker(Value, frozen=True):
    """A section name or rehearsal mark above a bar."""

    text: str
    colour: Colour = (255, 0, 0)
    letter: str = ""

    @property
    def label(self) -> str:
        return f"{self.letter} {self.text}" if self.letter and self.text else self.letter or self.text


class Fermata(Value, frozen=True):
    """A pause on the beats that start at `tick`, in every track."""

    tick: int = 0  # from the start of the bar
    kind: Literal["short", "medium", "long"] = "medium"
    length: float = 0.5  # the value of Guitar Pro's length slider, as stored in the file


class Bar(Value, frozen=True):
    """The properties of one bar that all tracks share."""

    metre: Metre = Metre()
    key: int = 0  # sharps, or flats if negative
    minor: bool = False
    swing: Swing | None = None
    tempos: tuple[TempoChange, ...] = ()
    marker: Marker | None = None
    repeat_open: bool = False
    repeat_plays: int = 0  # if not 0, a repeat closes here and is played this many times in total
    endings: tuple[int, ...] = ()  # the passes, from 1, on which this alternate ending is played
    directions: tuple[str, ...] = ()  # members of SIGNS and JUMPS
    double_bar: bool = False
    pickup: bool = False  # the length is that of the beats instead of the metre
    beam_groups: tuple[int, ...] = (2, 2, 2, 2)  # in eighths
    kept: Kept = ()
    fermatas: tuple[Fermata, ...] = ()


class TrackBar(Value, frozen=True):
    """One track's beats in one bar. As in real tabs, a voice may be shorter or longer than the bar."""

    voices: tuple[tuple[Beat, ...], ...] = ()
    line_break: Literal["break", "keep"] | None = None
    simile: Literal["one", "first", "second"] | None = None  # drawn as a sign that repeats one bar, or two
    kept: Kept = ()

    def timed_beats(self) -> Iterator[tuple[int, Beat]]:
        """Yield (onset in ticks from the start of the bar, beat), one voice after another."""
        for voice in self.voices:
            tick = 0
            for beat in voice:
                yield tick, beat
                tick += beat.ticks

    @property
    def ticks(self) -> int:
        return max([sum([beat.ticks for beat in voice]) for voice in self.voices], default=0)

    @property
    def note_count(self) -> int:
        return sum([len(beat.notes) for voice in self.voices for beat in voice])

    @property
    def has_notes(self) -> bool:
        for voice in self.voices:
            for beat in voice:
                if beat.notes:
                    return True
        return False


class Mixer(Value, frozen=True):
    """A track's MIDI settings. Levels run from 0 to 128; channels are 0-based, 16 per port."""

    program: int = 25
    bank: int = 0
    port: int = 1
    channel: int = 0
    effect_channel: int = 1
    volume: int = 104
    balance: int = 64
    chorus: int = 0
    reverb: int = 0
    phaser: int = 0
    tremolo: int = 0
    mute: bool = False
    solo: bool = False
    sampled: bool = False  # played by `sound`, not by MIDI
    sound: Sound = Sound()
    equaliser: tuple[float, ...] = ()  # decibels for each band, then the gain
    humanise: int = 0
    accentuation: int = 0


class PartialCapo(Value, frozen=True):
    """A capo on some strings only. The frets of notes on those strings count from it."""

    fret: int  # counted from `Track.capo`
    strings: tuple[int, ...]


class Track(Value, frozen=True):
    """One staff: an instrument's tuning, its mixer settings and its bars."""

    name: str
    tuning: tuple[int, ...]  # MIDI pitches of the open strings, from string 1, without the capo
    bars: tuple[TrackBar, ...] = ()
    capo: int = 0
    drums: bool = False
    frets: int = 24
    twelve_string: bool = False
    banjo: bool = False
    mixer: Mixer = Mixer()
    colour: Colour = (255, 0, 0)
    view: tuple[str, ...] = ("visible", "tablature", "notation", "diagram_list")  # the enabled display options
    clefs: tuple[int, int] | None = None  # Guitar Pro 5's clef transpositions; None chooses by the tuning
    lower_staff: bool = False  # the second staff of the preceding track's part, such as a piano's left hand
    kept: Kept = ()
    partial_capo: PartialCapo | None = None
    chord_library: tuple[ChordDiagram, ...] = ()  # the diagrams defined in Guitar Pro 6 to 8, used by a beat or not

    @property
    def reads_bass_clef(self) -> bool:
        """Whether the staff has a bass clef: as `clefs` specifies, or else if the lowest string is below B1."""
        return self.clefs[0] == 12 if self.clefs else self.tuning[-1] < 35

    @property
    def distinct_beats(self) -> set[Beat]:
        return {beat for bar in set(self.bars) for voice in bar.voices for beat in voice}

    def pitch(self, string: int, fret: int) -> int:
        """Return the MIDI pitch of `fret` on `string`, including any capo. For drums, return `fret`."""
        if self.drums:
            return fret
        partial = self.partial_capo
        offset = partial.fret if partial and string in partial.strings else 0
        return self.tuning[string - 1] + self.capo + offset + fret

    @property
    def open_pitches(self) -> tuple[int, ...]:
        """The sounding MIDI pitch of fret 0 on each string, including `capo` and `partial_capo`."""
        return tuple([self.pitch(string, 0) for string in range(1, len(self.tuning) + 1)])

    def merge_partial_capo(self) -> Track:
        """Return a track with the same frets and pitches, whose `tuning` includes the partial capo."""
        if not self.partial_capo or self.drums:
            return self
        return replace(self, tuning=tuple(pitch - self.capo for pitch in self.open_pitches), partial_capo=None)


class Credits(Value, frozen=True):
    """The title and other text metadata."""

    title: str = ""
    subtitle: str = ""
    artist: str = ""
    album: str = ""
    words: str = ""
    music: str = ""
    copyright: str = ""
    tabber: str = ""
    instructions: str = ""
    notice: tuple[str, ...] = ()


class Lyrics(Value, frozen=True):
    """Lines of text whose syllables are assigned to the beats of one track."""

    track: int  # the 1-based track number; 0 is none
    lines: tuple[tuple[int, str], ...]  # for each line, its 1-based first bar number and its text


class Page(Value, frozen=True):
    """The page setup of Guitar Pro 5."""

    size: tuple[int, int]  # millimetres
    margins: tuple[int, int, int, int]  # left, top, right, bottom
    scale: float
    shown: int  # one bit for each template
    templates: tuple[str, ...]  # title, subtitle, artist, album, words, music, both, copyright, page number


class Master(Value, frozen=True):
    """The mixer settings of the master output."""

    volume: int = 100
    reverb: int = 0
    equaliser: tuple[float, ...] = ()


class Score(Value, frozen=True):
    """A whole tab. Every track has one TrackBar for each of `bars`. Repeats are not expanded."""

    bars: tuple[Bar, ...]
    tracks: tuple[Track, ...]
    tempo: TempoChange = TempoChange(120.0)
    credits: Credits = Credits()
    lyrics: Lyrics | None = None
    page: Page | None = None
    master: Master = Master()
    kept: Kept = ()
    attachments: tuple[tuple[str, bytes], ...] = ()  # a .gp file's other contents: style sheets and backing audio
    unsupported: tuple[str, ...] = ()  # features of the source file that a Score cannot hold; every writer reports them

    @property
    def parts(self) -> list[range]:
        """The track indices of each part: one track, or the two staves of a keyboard."""
        starts = [index for index, track in enumerate(self.tracks) if index == 0 or not track.lower_staff]
        return [range(start, stop) for start, stop in pairwise((*starts, len(self.tracks)))]

    def only_bars(self, numbers: range) -> Score:
        """Return the bars with the 0-based indices `numbers`, in the tempo, mix and sounds in effect at the first."""
        from gtr_ctrl.score.excerpts import extract_bars  # avoids a circular import

        return extract_bars(self, numbers)

    def bar_ticks(self, number: int) -> int:
        """Return the length in ticks of the bar with the 0-based index `number`."""
        bar = self.bars[number]
        if not bar.pickup:
            return bar.metre.ticks
        track_bars = [track.bars[number] for track in self.tracks if track.bars[number].note_count]
        return max((track_bar.ticks for track_bar in track_bars), default=0) or bar.metre.ticks

    @property
    def bar_tempos(self) -> list[float]:
        """The tempo at the middle of each bar, on its first pass."""
        from gtr_ctrl.score.playback_state import get_bar_tempos  # avoids a circular import

        return get_bar_tempos(self)

    @property
    def note_count(self) -> int:
        return sum(bar.note_count for track in self.tracks for bar in track.bars)
