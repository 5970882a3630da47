"""The inputs of generation: the request for one take, and the plan for one of its bars."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

from gtr_ctrl.generation.token_sampling import SamplingOptions
from gtr_ctrl.score import Beat, Metre, Score
from gtr_ctrl.score.harmony import ALL_PITCH_CLASSES, Chord, Key
from gtr_ctrl.score.instruments import get_instrument_order
from gtr_ctrl.tokenization.compact.bar_encoding import TokenIds
from gtr_ctrl.tokenization.compact.conditioning import NO_CONDITIONING, BarConditioning
from gtr_ctrl.tokenization.compact.encoding import EncodedBar
from gtr_ctrl.tokenization.compact.features import FeatureRow
from gtr_ctrl.tokenization.compact.header import Header
from gtr_ctrl.tokenization.compact.track_controls import NO_TRACK_CONTROLS, TrackControls

# Of the five conditioning levels for density, variation and difficulty, the three that a user can request.
LOW = 0
MEDIUM = 2
HIGH = 4


class FixedAttributes(NamedTuple):
    """Attributes that are constant throughout a take. The model chooses those that are None."""

    tempo: int | None = None  # beats per minute
    metre: Metre | None = None
    tuning: tuple[int, ...] | None = None  # MIDI pitches of the guitars' strings, without the capo
    capo: int = 0
    swing: bool = False


class TrackDirection(NamedTuple):
    """What a section requires of the tracks that have the instrument and role of `track`."""

    track: TrackSpec
    is_resting: bool = False  # otherwise they play in every bar, with the controls of `track`


class Section(NamedTuple):
    """A section of a form. It repeats an earlier section that has the same name, chords and levels."""

    name: str
    bar_count: int
    # These four override the fields of `MusicalControls`.
    chords: tuple[tuple[Chord, ...], ...] = ()
    density: int | None = None
    variation: int | None = None
    difficulty: int | None = None
    tracks: tuple[TrackDirection, ...] = ()
    is_exclusive: bool = False  # the tracks that `tracks` does not name rest
    source_bars: range | None = None  # indices of the bars of a continued song that this section copies


class MusicalControls(NamedTuple):
    """The requested key, chords, levels and structure. The model chooses those that are None or empty."""

    key: Key | None = None
    chords: tuple[tuple[Chord, ...], ...] = ()  # the chords of each bar, repeated cyclically
    density: int | None = None
    variation: int | None = None
    difficulty: int | None = None
    loop: bool = False
    form: tuple[Section, ...] = ()

    def apply_section(self, section: Section) -> MusicalControls:
        """Return these controls with the chords and levels that `section` specifies."""
        return self._replace(
            chords=section.chords or self.chords,
            density=self.density if section.density is None else section.density,
            variation=self.variation if section.variation is None else section.variation,
            difficulty=self.difficulty if section.difficulty is None else section.difficulty,
        )

    @property
    def all_chords(self) -> tuple[tuple[Chord, ...], ...]:
        """`chords`, followed by the progressions of the sections."""
        progressions = dict.fromkeys((self.chords, *(section.chords for section in self.form)))
        return tuple(bar_chords for progression in progressions for bar_chords in progression)

    def build_conditioning(self, bar_index: int, estimated: BarConditioning = NO_CONDITIONING) -> BarConditioning:
        """Return `estimated` with the requested controls applied. `bar_index` counts from the start of `chords`."""
        return estimated._replace(
            key=self.key or estimated.key,
            chords=self.chords[bar_index % len(self.chords)] if self.chords else estimated.chords,
            density=self.density,
            variation=self.variation,
            difficulty=self.difficulty,
        )


class TrackSpec(NamedTuple):
    """A requested track."""

    instrument: str
    role: str | None = None
    controls: TrackControls = NO_TRACK_CONTROLS  # onset counts are those of a 4/4 bar


class BarPlan(NamedTuple):
    """Everything that is decided about one bar before it is decoded. Track indices are those of the header.

    `conditioning` is model input. `constraints.factory` turns a plan into the constraints of each track.
    """

    conditioning: BarConditioning = NO_CONDITIONING
    scale: int = ALL_PITCH_CLASSES  # bitmask of the preferred pitch classes
    fixed_bar: EncodedBar | None = None  # the bar's timing, and the tokens of its first tracks
    repeat_of_bar: int | None = None  # index of the take's bar to copy instead of decoding
    # Tracks that must play. None selects those that have been silent for too long.
    required_tracks: frozenset[int] | None = None
    silent_tracks: frozenset[int] = frozenset()  # they rest, even if they are required
    max_lookback_bars: int | None = None  # the first pitched track may not repeat a bar from further back
    replaced_track_bars: Sequence[TokenIds] = ()  # per track, the tokens that this bar replaces
    is_final: bool = False  # all tracks end on one sustained chord
    forced_first_beats: Mapping[int, Beat] = {}  # by track index
    track_controls: Mapping[int, TrackControls] = {}  # by track index; each value overrides that of the `TrackSpec`
    playing_tracks: frozenset[int] = frozenset()  # they must play, in addition to `required_tracks`
    changed_tracks: frozenset[int] = frozenset()  # with `repeat_of_bar`, the tracks to decode instead of copying
    soloist: int | None = None  # index of a track that may not repeat any of its recent bars


# Yields the plan of each bar. Its argument returns the bars decoded so far.
Planner = Callable[[Callable[[], Score]], Iterator[BarPlan]]


class EditContext(NamedTuple):
    """The existing song that surrounds the bars to decode."""

    header: Header
    capos: Sequence[int]  # per header track
    prefix_bars: Sequence[tuple[EncodedBar, BarConditioning]] = ()
    suffix_bars: Sequence[EncodedBar] = ()
    context_track_count: int = 0  # the first tracks of the header are model input only
    no_copy_tracks: frozenset[int] = frozenset()  # tracks that may not double another track
    track_controls: Mapping[int, TrackControls] = {}  # by header track index


class GenerationRequest(NamedTuple):
    """The specification of one take. With a seed and a model, it determines the result."""

    genre: int | None  # index into the model's genres
    tracks: tuple[TrackSpec, ...]  # if empty, the model chooses
    bar_count: int
    sampling: SamplingOptions = SamplingOptions()
    unconstrained: bool = False  # instruments that were not requested may play, and requested ones may be silent
    fixed_attributes: FixedAttributes = FixedAttributes()
    musical_controls: MusicalControls = MusicalControls()
    edit_context: EditContext | None = None
    planner: Planner | None = None  # None derives the plans from `musical_controls`
    is_plain_opening: bool = False  # compact models: a song's opening, given only the requested genre and tracks
    use_header_controls: bool = True  # False omits the genre and all other optional header tokens
    style_prompt: Sequence[FeatureRow] = ()  # compact models only: rows that precede the header
    prompt_tokens: Sequence[str] = ()  # DadaGP models only: the first tokens of the song
    variant: str | None = None  # DadaGP models of all variants only. None selects it by `genre` and `tracks`
    use_track_defaults: bool = False  # without controls, drums play a beat and the band plays the requested chords
    enforce_track_controls: bool = True  # False passes them to the model only, without constraints or resampling

    @property
    def header_order(self) -> list[int]:
        """For each track of the header, its index in `tracks`."""
        return sorted(range(len(self.tracks)), key=lambda index: get_instrument_order(self.tracks[index].instrument))
