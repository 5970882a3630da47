"""Notes and beats, with their playing effects."""

from functools import lru_cache
from typing import Literal

from gtr_ctrl.score.base import Value
from gtr_ctrl.score.duration import Duration

Direction = Literal["up", "down"]
Slide = Literal["shift", "legato", "out_down", "out_up", "in_below", "in_above", "scrape_down", "scrape_up"]
Transition = Literal["slide", "bend", "hammer"]
HarmonicKind = Literal["natural", "artificial", "tapped", "pinch", "semi", "feedback"]
Vibrato = Literal["slight", "wide"]

FORTE = 95
DYNAMICS = {name: 15 + 16 * step for step, name in enumerate(("ppp", "pp", "p", "mp", "mf", "f", "ff", "fff"))}

# A field named `kept` holds XML from Guitar Pro 6 to 8 that has no field of its own, such as hairpins, slurs and
# amplifier settings. It is written back to a .gp file unchanged.
Kept = tuple[str, ...]


@lru_cache(maxsize=256)
def get_dynamic_name(velocity: int) -> str:
    """Return the dynamic marking nearest to the MIDI `velocity`."""
    return min(DYNAMICS, key=lambda name: abs(DYNAMICS[name] - velocity))


class BendPoint(Value, frozen=True):
    """One point of a pitch curve."""

    position: float  # 0 at the note's start, 1 at its end
    cents: int
    vibrato: bool = False


class Bend(Value, frozen=True):
    """A pitch curve, of a bent string or of the whammy bar."""

    points: tuple[BendPoint, ...]
    preset: int = 0  # the shape in the dialog of Guitar Pro 3 to 5; only `points` affects playback


class Grace(Value, frozen=True):
    """A short note before its main note, on the same string. It takes no time from the bar."""

    fret: int
    value: int = 32
    transition: Transition | None = None
    velocity: int = FORTE
    dead: bool = False
    on_beat: bool = False
    unfretted: bool = False  # as in Note


class Harmonic(Value, frozen=True):
    """A harmonic. File formats specify either its `fret` or its `interval`, or neither."""

    kind: HarmonicKind
    fret: float | None = None  # where the string is touched, counted from the nut, if specified
    interval: int | None = None  # semitones from the fretted note to the sound, if specified


class Trill(Value, frozen=True):
    """Rapid alternation with `fret`, in notes of the note value `value`."""

    fret: int
    value: int = 16


class Note(Value, frozen=True):
    """String 1 is the top line of the tab. Frets count from the capo. A drum's `fret` is its General MIDI number."""

    string: int
    fret: int
    tie: bool = False  # continues the last note on this string, and has its fret
    dead: bool = False
    ghost: bool = False
    accent: Literal["normal", "heavy", "tenuto"] | None = None
    staccato: bool = False
    palm_mute: bool = False
    let_ring: bool = False
    hammer: bool = False  # the next note on this string is hammered on or pulled off
    vibrato: Vibrato | None = None
    slides: tuple[Slide, ...] = ()
    bend: Bend | None = None
    harmonic: Harmonic | None = None
    grace: Grace | None = None
    trill: Trill | None = None
    tremolo: int | None = None  # tremolo picking, as a note value
    velocity: int = FORTE
    left_finger: int | None = None  # 0 is the thumb
    right_finger: int | None = None
    sustain: float = 1.0  # the fraction of the written length that sounds
    swap_accidental: bool = False  # a flat where the key would give a sharp, or the reverse
    unfretted: bool = False  # the tab gives no fret, as for many dead notes. Guitar Pro writes -1; `fret` is 0
    stroke: int | None = None  # Guitar Pro's number for a drum stroke, such as a rim shot, that General MIDI lacks
    kept: Kept = ()


class Strum(Value, frozen=True):
    """A chord whose strings are played in succession."""

    direction: Direction
    value: float = 64  # the duration of the strum, as a note value
    arpeggio: bool = False

    @property
    def plain_value(self) -> int:
        """The undotted note value nearest to `value`, by ratio."""
        return min((4, 8, 16, 32, 64, 128), key=lambda value: max(value / self.value, self.value / value))


class ChordDiagram(Value, frozen=True):
    """A chord name and its fingering."""

    name: str = ""
    first_fret: int = 0
    frets: tuple[int, ...] = ()  # from string 1; -1 is not played
    barres: tuple[tuple[int, int, int], ...] = ()  # fret, first string, last string
    fingers: tuple[int, ...] = ()
    show_fingers: bool = False
    # The settings of Guitar Pro's chord dialog: root, type, extension, bass, tonality, fifth, ninth,
    # eleventh, "add" and "sharp", in that program's encoding.
    recipe: tuple[int, ...] = ()
    degrees: tuple[bool, ...] = ()  # whether the chord contains each of the degrees 1, 3, ..., 13
    kept: Kept = ()


class Sound(Value, frozen=True):
    """A sampled instrument of Guitar Pro 5's sound engine."""

    numbers: tuple[int, int, int, int] = (-1, -1, -1, -1)  # instrument, variant, bank, effect
    effect: str = ""
    effect_category: str = ""


class Fade(Value, frozen=True):
    """A transition of a mixer control to `value` over `beats` beats, in Guitar Pro's steps of 0 to 16."""

    control: Literal["volume", "balance", "chorus", "reverb", "phaser", "tremolo"]
    value: int
    beats: int = 0
    all_tracks: bool = False


class MixChange(Value, frozen=True):
    """A change of a track's sound or mixer levels at a beat. None leaves a setting unchanged."""

    program: int | None = None
    sound: Sound | None = None
    sampled: bool = False
    fades: tuple[Fade, ...] = ()
    wah: int | None = None  # 0 open to 100 closed; -2 switches the pedal off
    show_wah: bool = False
    preset: str = ""  # the identifier of one of the track's sounds, in Guitar Pro 7 and 8


class Beaming(Value, frozen=True):
    """Overrides of automatic beaming, stem direction and tuplet brackets."""

    split: bool = False
    join: bool = False
    stem: Direction | None = None
    bracket: Literal["start", "end"] | None = None
    force_bracket: bool = False
    split_secondary: int = 0
    split_secondary_tuplet: bool = False


class Beat(Value, frozen=True):
    """Simultaneous notes, ordered from string 1. A beat without notes is a rest."""

    duration: Duration
    notes: tuple[Note, ...] = ()
    grace: Literal["before", "on"] | None = None  # a whole beat of grace notes, which takes no time from the bar
    strum: Strum | None = None
    pick: Direction | None = None
    technique: Literal["tap", "slap", "pop"] | None = None
    rasgueado: bool = False
    fade_in: bool = False
    whammy: Bend | None = None
    whammy_vibrato: Vibrato | None = None
    text: str | None = None
    chord: ChordDiagram | None = None
    mix: MixChange | None = None
    octave: int = 0  # an 8va (1), 15ma (2), 8vb (-1) or 15mb (-2) sign; it moves the notation, not the sound
    beaming: Beaming | None = None
    blank: bool = False  # an editor's placeholder, which shows no rest
    kept: Kept = ()

    @property
    def words(self) -> list[str]:
        """The chord name and the text that are printed above the beat."""
        return [text for text in (self.chord.name if self.chord else None, self.text) if text]

    @property
    def ticks(self) -> int:
        return 0 if self.grace else self.duration.ticks
