"""Changing a song's own notes. Everything outside the selected bars and tracks is preserved."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import count

from gtr_ctrl import defaults
from gtr_ctrl.api.bar_selection import resolve_bar_ranges
from gtr_ctrl.api.loading import parse_instrument, resolve_tab
from gtr_ctrl.api.model_loading import resolve_editing_model
from gtr_ctrl.api.options import GenerationOptions, Options, parse_options
from gtr_ctrl.api.results import Take, TransformResult
from gtr_ctrl.api.takes import save_takes
from gtr_ctrl.api.validation import AnyPath, parse_track_numbers, validate_float, validate_int
from gtr_ctrl.errors import Parameter, RequestError
from gtr_ctrl.fingering.instruments import get_fretted_family, get_tuning_family
from gtr_ctrl.inference.model import Model
from gtr_ctrl.score import Score, Track
from gtr_ctrl.score.harmony import Key
from gtr_ctrl.score.instruments import BASS, GUITAR
from gtr_ctrl.score.parsing import parse_key
from gtr_ctrl.score.pitches import get_note_name
from gtr_ctrl.score.refretting import has_fretboard
from gtr_ctrl.score.tunings import derive_bass_tuning
from gtr_ctrl.transforms.selection import Selection, TransformedScore, estimate_selection_key
from gtr_ctrl.transforms.simplification import simplify_score
from gtr_ctrl.transforms.transposition import StringSetup, transpose_score
from gtr_ctrl.transforms.variation import VariationGenerator, VariationParams
from gtr_ctrl.transforms.variation_edits import KEPT_ASPECTS
from gtr_ctrl.utils.choices import parse_choice

type _TrackFilter = Callable[[Track], bool]

_KEEP_ALIASES = {"pitch": "pitches", "notes": "pitches"}


def transpose(
    tab: Score | AnyPath,
    semitones: int | None = None,
    *,
    key: str | None = None,
    tuning: str | None = None,
    capo: int | None = None,
    bars: str | int | range | None = None,
    section: str | None = None,
    tracks: int | Sequence[int] | None = None,
    model: Model | AnyPath | None = None,
    output: AnyPath | None = None,
    force: bool = False,
    encoding: str | None = None,
) -> TransformResult:
    """Move a song to another key, or its guitars to another tuning or capo, or both. Drums never change.

    Args:
        semitones: up if positive.
        key: the new key, in place of `semitones`. The song's own is estimated, and moves by the smaller interval.
        tuning, capo: of the guitars, or of `tracks`. They do not change the pitches.
        bars: 1-based bar numbers, such as "9-12". By default, the whole song.
        section: in place of `bars`, every occurrence of a marked section, such as "chorus".
        tracks: one or several 1-based track numbers.
        model: chooses the strings in bars whose shapes no longer fit.
        output: the file to write. With `force`, it may exist.
    """
    is_transposed = semitones is not None or key is not None
    open_pitches, capo = parse_instrument(tuning, capo)
    is_retuned = open_pitches is not None or capo is not None
    if semitones is not None and key is not None:
        raise RequestError(t"{Parameter('semitones')} and {Parameter('key')} both set the interval; omit one of them")
    if not (is_transposed or is_retuned):
        raise RequestError(
            t"nothing to change; give {Parameter('semitones')}, {Parameter('key')}, {Parameter('tuning')} "
            t"or {Parameter('capo')}"
        )
    if not is_transposed and (bars is not None or section is not None):
        parameter = "section" if bars is None else "bars"
        raise RequestError(t"a tuning or capo applies to a whole track; omit {Parameter(parameter)}", parameter)
    interval = 0 if semitones is None else validate_int("semitones", semitones, *defaults.SEMITONE_BOUNDS)
    options = parse_options({"output": output, "force": force, "seed": 0})
    song, remarks = resolve_tab(tab, encoding)
    selection = _select_pitched(song, bars, section, tracks, lambda _: True)
    if key is not None:
        old_key = estimate_selection_key(song, selection) or Key(0)
        interval = _get_key_interval(old_key, key)
        remarks = (*remarks, f"the key was estimated as {old_key}, so the interval is {interval:+} semitones")
    setups = _plan_setups(song, selection, open_pitches, capo, is_explicit=tracks is not None) if is_retuned else {}
    if not is_transposed:
        selection = selection._replace(track_indices=list(setups))
    transformed = transpose_score(song, selection, interval, setups, partial(resolve_editing_model, model))
    return _save_result(transformed, selection, remarks, options, encoding)


def vary(
    tab: Score | AnyPath,
    amount: float = defaults.VARIATION_AMOUNT,
    *,
    keep: str | None = None,
    bars: str | int | range | None = None,
    section: str | None = None,
    tracks: int | Sequence[int] | None = None,
    seed: int | None = None,
    takes: int = 1,
    temperature: float | None = None,
    top_k: int | None = None,
    top_p: float | None = None,
    min_p: float | None = None,
    model: Model | AnyPath | None = None,
    output: AnyPath | None = None,
    force: bool = False,
    encoding: str | None = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> list[Take]:
    """Let the model change some notes of each riff. The other arguments are those of `transpose` and of `Options`.

    Args:
        amount: the share of the onsets to change, from 0 to 1.
        keep: "rhythm" changes only pitches, and "pitches" only the rhythm.
        tracks: by default, the guitars and basses.
    """
    amount = validate_float("amount", amount, 0, 1)
    kept_name = None if keep is None else parse_choice("keep", keep, KEPT_ASPECTS, _KEEP_ALIASES)
    sampling_keywords: Options = {"temperature": temperature, "top_k": top_k, "top_p": top_p, "min_p": min_p}
    options = parse_options({"seed": seed, "takes": takes, "output": output, "force": force, **sampling_keywords})
    song, remarks = resolve_tab(tab, encoding)
    selection = _resolve_selection(song, bars, section, tracks, _is_guitar_or_bass)
    kept_aspects = [aspect for aspect in KEPT_ASPECTS if aspect == kept_name]
    generator = VariationGenerator(song, selection, VariationParams(amount, kept_aspects, options.sampling))
    loaded_model = resolve_editing_model(model)
    completed_bar_counter = count(1)

    def report_progress() -> None:
        if on_progress:
            on_progress(next(completed_bar_counter), len(generator.plan.bar_indices) * len(options.seeds))

    variations = [
        build_take(generator.generate_take(loaded_model, take_seed, report_progress), selection, remarks, take_seed)
        for take_seed in options.seeds
    ]
    return save_takes(variations, options, encoding)


def simplify(
    tab: Score | AnyPath,
    amount: float = defaults.SIMPLIFICATION_AMOUNT,
    *,
    bars: str | int | range | None = None,
    section: str | None = None,
    tracks: int | Sequence[int] | None = None,
    output: AnyPath | None = None,
    force: bool = False,
    encoding: str | None = None,
) -> TransformResult:
    """Make parts easier to play, and keep their tunes. The other arguments are those of `transpose`.

    Args:
        amount: the share by which the difficulty should fall, from 0 to 1.
        tracks: by default, the guitars and basses.
    """
    amount = validate_float("amount", amount, 0, 1)
    options = parse_options({"output": output, "force": force, "seed": 0})
    song, remarks = resolve_tab(tab, encoding)
    selection = _select_pitched(song, bars, section, tracks, _is_guitar_or_bass)
    return _save_result(simplify_score(song, selection, amount), selection, remarks, options, encoding)


def _is_guitar_or_bass(track: Track) -> bool:
    return get_fretted_family(track) is not None


def resolve_bar_indices(song: Score, bars: str | int | range | None, section: str | None) -> list[int]:
    return [index for bar_range in resolve_bar_ranges(song, bars, section) for index in bar_range]


def _resolve_selection(
    song: Score,
    bars: str | int | range | None,
    section: str | None,
    tracks: int | Sequence[int] | None,
    is_default: _TrackFilter,
) -> Selection:
    """Without `tracks`, select the pitched tracks that play in the bars: those that are `is_default`, if any is."""
    bar_indices = resolve_bar_indices(song, bars, section)
    sounding = [index for index, track in enumerate(song.tracks) if any(track.bars[i].note_count for i in bar_indices)]
    if track_indices := sorted(parse_track_numbers(tracks, song)):
        if not set(track_indices) & set(sounding):
            raise RequestError(
                t"the selected tracks have no notes in those bars; change {Parameter('tracks')}", "tracks"
            )
        return Selection(bar_indices, track_indices)
    if not sounding:
        raise RequestError("the selected bars have no notes; write a riff first, or use rewrite to fill them")
    pitched = [index for index in sounding if not song.tracks[index].drums]
    return Selection(bar_indices, [index for index in pitched if is_default(song.tracks[index])] or pitched or sounding)


def _select_pitched(
    song: Score,
    bars: str | int | range | None,
    section: str | None,
    tracks: int | Sequence[int] | None,
    is_default: _TrackFilter,
) -> Selection:
    selection = _resolve_selection(song, bars, section, tracks, is_default)
    if pitched := [index for index in selection.track_indices if not song.tracks[index].drums]:
        return selection._replace(track_indices=pitched)
    raise RequestError("only drums are selected, and they have no pitches or frets; select a pitched track", "tracks")


def _get_key_interval(old_key: Key, key: str) -> int:
    """Return the semitones, from -5 to 6, to the tonic of `key`. A note name alone keeps the mode."""
    new_key = parse_key(key)
    states_mode = new_key.mode != "major" or any(word in str(key).casefold() for word in ("maj", "ionian"))
    if states_mode and new_key.minor != old_key.minor:
        raise RequestError(
            t"the key is estimated as {old_key}, and a transposition keeps the mode; "
            t"use {Parameter('key', get_note_name(new_key.tonic))} or {Parameter('semitones')}",
            "key",
        )
    return (new_key.tonic - old_key.tonic + 5) % 12 - 5


def _plan_setups(
    song: Score, selection: Selection, tuning: tuple[int, ...] | None, capo: int | None, is_explicit: bool
) -> dict[int, StringSetup]:
    """Return the setup of each track to retune. Unless `is_explicit`, those of the family that `tuning` is for."""
    family = get_tuning_family(tuning) if tuning else GUITAR
    setups = {}
    for index in selection.track_indices:
        track = song.tracks[index]
        if is_explicit and not has_fretboard(track):
            raise RequestError(t"track {index + 1} has no strings; remove it from {Parameter('tracks')}", "tracks")
        if is_explicit or (get_fretted_family(track) == family and has_fretboard(track)):
            track_tuning = tuning or track.tuning
            if tuning and family == GUITAR and get_tuning_family(track.tuning) == BASS:
                track_tuning = derive_bass_tuning(tuning)
            setups[index] = StringSetup(track_tuning, track.capo if capo is None else capo)
    if not setups:
        raise RequestError(t"the song has no {family} track; name a track with {Parameter('tracks')}", "tracks")
    return setups


def build_take(transformed: TransformedScore, selection: Selection, remarks: Sequence[str], seed: int) -> Take:
    """`remarks` precede those of `transformed`."""
    key = estimate_selection_key(transformed.score, selection)
    return Take(
        score=transformed.score,
        seed=seed,
        genre=None,
        key=str(key) if key else None,
        bars=range(selection.bar_indices[0] + 1, selection.bar_indices[-1] + 2),
        tracks=tuple(index + 1 for index in selection.track_indices),
        remarks=[*remarks, *transformed.remarks],
    )


def _save_result(
    transformed: TransformedScore,
    selection: Selection,
    remarks: Sequence[str],
    options: GenerationOptions,
    encoding: str | None,
) -> TransformResult:
    (take,) = save_takes([build_take(transformed, selection, remarks, options.seeds[0])], options, encoding)
    return TransformResult(*(getattr(take, name) for name in TransformResult._fields))
