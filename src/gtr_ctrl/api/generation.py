"""Generating new songs."""

from collections.abc import Sequence
from typing import Unpack

from gtr_ctrl.analysis import harmony
from gtr_ctrl.api.attribute_parsing import parse_fixed_attributes
from gtr_ctrl.api.form_parsing import FormDefaults, parse_form, resolve_bar_count
from gtr_ctrl.api.model_loading import parse_genre, resolve_model
from gtr_ctrl.api.options import Options, parse_options
from gtr_ctrl.api.results import Take
from gtr_ctrl.api.streaming import PartialTakeCallback, TakeStream
from gtr_ctrl.api.takes import GeneratedScore, generate_scores, save_takes
from gtr_ctrl.api.track_parsing import check_track_controls, parse_track_specs
from gtr_ctrl.arrangement.annotations import annotate_score
from gtr_ctrl.arrangement.provenance import build_credits
from gtr_ctrl.arrangement.track_setup import arrange_score
from gtr_ctrl.formats.gp345.capacity import check_count
from gtr_ctrl.generation.band import assign_roles, check_directions
from gtr_ctrl.generation.control_rules import METRE_DEPENDENT_TEXTURES
from gtr_ctrl.generation.planning import Tonality
from gtr_ctrl.generation.request import GenerationRequest
from gtr_ctrl.score import Metre, replace


def generate(
    genre: str | None = None,
    instruments: str | Sequence[str] | None = None,
    bars: int | None = None,
    *,
    tempo: int | None = None,
    time: str | None = None,
    tuning: str | None = None,
    capo: int = 0,
    swing: bool = False,
    loop: bool = False,
    form: str | None = None,
    unconstrained: bool = False,
    on_bars: PartialTakeCallback | None = None,
    **options: Unpack[Options],
) -> list[Take]:
    """Generate new music. The model chooses any omitted control. `gtr_ctrl.Options` lists the other keywords.

    Args:
        genre: one of `Model().genres`.
        instruments: names, as a list or separated by commas. A repeated name adds another track. A role and track
            controls follow a name, as in "distorted:rhythm:palm-mute,distorted:lead,drums:half-time".
        bars: the length of each take; by default 16, or the length of `form`.
        tempo: in quarter notes per minute.
        time: the time signature, such as "7/8".
        tuning: of the guitars, as a name such as "drop-c" or as notes from the lowest. The bass is tuned to match.
        capo: the capo's fret, for every fretted instrument except the bass.
        swing: a triplet feel throughout.
        loop: the end leads back to the start, between repeat signs.
        form: sections, such as "intro:4 verse:8 chorus:8 verse chorus outro:4". A repeated name repeats the section.
            Parentheses hold a section's own chords, levels, players and track controls, and x2 repeats it:
            "verse(Em C, low density, no bass) x2 chorus(G D, drums:half-time)".
        unconstrained: allows instruments that were not requested to play, and requested ones to be silent.
        on_bars: called with a `PartialTake` after 1, 2, 4, 8, ... bars of each take, but not for a complete one.
            It runs on a decoding thread, and may raise an exception to cancel.
    """
    form_defaults = FormDefaults.from_options(options)
    sections = parse_form(form, form_defaults)
    bar_count = resolve_bar_count(bars, sections, form_defaults)
    track_specs = () if instruments is None else assign_roles(parse_track_specs(instruments), sections)
    if track_specs:
        check_directions(track_specs, sections)
    fixed_attributes = parse_fixed_attributes(tempo, time, tuning, capo, swing)
    parsed_options = parse_options(options, loop=loop, form=sections)
    directed_tracks = [direction.track for section in sections for direction in section.tracks]
    check_track_controls(track_specs, parsed_options.controls.difficulty, fixed_attributes.metre)
    check_track_controls(directed_tracks, None, fixed_attributes.metre, "form")
    if any(track.controls.texture in METRE_DEPENDENT_TEXTURES for track in (*track_specs, *directed_tracks)):
        fixed_attributes = fixed_attributes._replace(metre=fixed_attributes.metre or Metre(4, 4))
    if parsed_options.writes_gp5:  # fail before sampling if the format cannot store the song
        check_count("bars", bar_count)
        check_count("strings", len(fixed_attributes.tuning or ()), "the tuning")

    model = resolve_model(parsed_options.model)
    request = GenerationRequest(
        genre=parse_genre(genre, model),
        tracks=track_specs,
        bar_count=bar_count,
        sampling=parsed_options.sampling,
        unconstrained=unconstrained,
        fixed_attributes=fixed_attributes,
        musical_controls=parsed_options.controls,
        use_track_defaults=not unconstrained,
    )
    observe_bar = TakeStream(on_bars, parsed_options.seeds, bar_count).create_observer(
        bar_count, lambda padded, finished_count: _build_take(padded, request).score.only_bars(range(finished_count))
    )
    generated_scores = generate_scores(model, request, parsed_options, observe_bar)
    return save_takes([_build_take(generated, request) for generated in generated_scores], parsed_options)


def _build_take(generated: GeneratedScore, request: GenerationRequest) -> Take:
    controls = request.musical_controls
    score = arrange_score(generated.score)
    key = Tonality.from_controls(controls).key or harmony.estimate_key(harmony.compute_chroma(score))
    credits = build_credits(generated.genre, key, generated.seed)
    bar_numbers = range(1, request.bar_count + 1)
    return Take(
        score=replace(annotate_score(score, controls, key), credits=credits),
        seed=generated.seed,
        genre=generated.genre,
        key=str(key) if key else None,
        bars=bar_numbers,
        bar_ranges=(bar_numbers,),
        tracks=tuple(range(1, len(score.tracks) + 1)),
    )
