"""Plans for the three edits. Each extends the song as needed and specifies the bars and tracks to generate."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from gtr_ctrl.analysis.attributes import estimate_role
from gtr_ctrl.analysis.harmony import compute_chroma, estimate_chords, find_bar_roots, find_common_pitch_classes
from gtr_ctrl.arrangement.annotations import add_section_markers
from gtr_ctrl.editing.dynamics import find_steady_velocity, get_band_velocities, get_rewritten_velocities
from gtr_ctrl.editing.extension import append_empty_bars, append_empty_tracks, restore_playback_state
from gtr_ctrl.editing.layout import Layout, plan_layout
from gtr_ctrl.editing.occurrences import find_shared_bars
from gtr_ctrl.editing.song_key import estimate_tonality
from gtr_ctrl.editing.steady_state import find_steady_state
from gtr_ctrl.errors import RequestError
from gtr_ctrl.generation.band import assign_roles, check_directions, describe_track, is_guitar
from gtr_ctrl.generation.planning import Tonality, expand_form, list_requested_chords, plan_bars
from gtr_ctrl.generation.request import BarPlan, EditContext, MusicalControls, Planner, Section, TrackSpec
from gtr_ctrl.score import Score, replace
from gtr_ctrl.score.harmony import Chord, Key
from gtr_ctrl.score.instruments import LEAD, get_instrument_order, get_track_instrument
from gtr_ctrl.score.playback_state import TEMPO, remove_final_ramp, trace_playback
from gtr_ctrl.score.refretting import refret_keyboard_tracks
from gtr_ctrl.score.sections import ends_on_held_chord, find_sounding_bars, get_sounding_length
from gtr_ctrl.tokenization.compact.attribute_extraction import compute_presence, extract_bar_conditioning
from gtr_ctrl.tokenization.compact.conditioning import (
    GAP,
    MAX_PREFIX_BARS,
    MAX_SUFFIX_BARS,
    BarConditioning,
    add_countdown,
)
from gtr_ctrl.tokenization.compact.encoding import EncodedBar, ExcerptEncoder
from gtr_ctrl.tokenization.compact.header import Header
from gtr_ctrl.tokenization.compact.vocabulary import MAX_BARS_AGO, MAX_TRACKS

_PREFERRED_CONTEXT_TRACK_COUNT = 5
_NEARBY_BAR_COUNT = 16  # bars from which a track's presence, or the key after a gap, is estimated
_CONTEXT_ATTRIBUTES = ("key", "next_root")  # the conditioning that is extracted from the unchanged music
_NEGLIGIBLE_SHARE = 1e-6


class EditPlan(NamedTuple):
    """What to generate for an edit, and where the result goes."""

    score: Score  # the song, with any new bars and tracks appended empty
    bar_indices: range  # the bars to generate
    track_indices: Sequence[int]  # the tracks to generate
    header_track_indices: Sequence[int]  # the tracks in the model's header: context tracks, then `track_indices`
    context: EditContext
    planner: Planner
    key: Key | None
    velocities: Mapping[int, Sequence[int]]  # by track index, the velocity of each of `bar_indices`
    bar_chords: Sequence[Sequence[Chord]]  # the requested chords of each of `bar_indices`
    controls: MusicalControls
    layout: Layout | None = None  # set for a continuation only
    locked_bars: Mapping[int, Collection[int]] = {}  # by track index, the bars whose links must not be removed


def plan_continuation(
    song: Score, bar_count: int, controls: MusicalControls, tempo: int | None, swing: bool = False
) -> EditPlan:
    """Plan `bar_count` bars after `song`. If `controls` has a form, `song` is its first section."""
    song = remove_final_ramp(song)
    original_count = len(song.bars)
    bar_indices = range(original_count, original_count + bar_count)
    trace = list(trace_playback(song))
    sounding_indices = set(find_sounding_bars(song))
    played_count = max(
        (count for count, played in enumerate(trace, 1) if played.bar_index in sounding_indices), default=0
    )
    if not played_count:
        raise RequestError("the song has no notes to continue; write a riff first, or use generate")
    play_order = [played.bar_index for played in trace[:played_count]]
    steady_state = dict(find_steady_state(song, trace[:played_count]))
    steady_state[TEMPO] = float(tempo or steady_state[TEMPO])

    # `expand_form` never marks a form's last bar as a repetition. A return of the song must be an exact copy, so a
    # dummy section is appended to take that bar.
    positions = expand_form((*controls.form, Section("", 1)))[:-1] if controls.form else []
    copy_sources = {
        bar_index: position.repeat_of_bar
        for bar_index, position in enumerate(positions)
        if position.repeat_of_bar is not None and position.repeat_of_bar < original_count
    }
    score = append_empty_bars(song, play_order, positions, bar_count, steady_state[TEMPO], swing)
    score = add_section_markers(score, controls.form)
    layout = plan_layout(song, score, trace, copy_sources, steady_state)

    prompt_stop = play_order[-1] + 1  # after a D.C. al Fine, the new bars follow the Fine
    prompt_start = _select_prompt_start(song, prompt_stop, has_copies=bool(copy_sources))
    fretted_score = refret_keyboard_tracks(score)
    encoder = ExcerptEncoder(fretted_score, prompt_start, prompt_stop)
    prefix_indices = encoder.bar_indices[-MAX_BARS_AGO:]
    recent_indices = range(max(prompt_stop - _NEARBY_BAR_COUNT, 0), prompt_stop)
    presences = [compute_presence(song.tracks[index], recent_indices) for index in encoder.track_indices]
    header = _build_header(encoder, presences, roles={})
    tonality = estimate_tonality(song, compute_chroma(song, prefix_indices))
    key = Tonality.from_controls(controls, tonality).key
    band = _describe_song_band(song, header, encoder.track_indices, controls.form)
    check_directions(band, controls.form)
    (first_root,) = find_bar_roots(compute_chroma(song, [0]))

    def iter_bar_plans(get_partial_score: Callable[[], Score]) -> Iterator[BarPlan]:
        plans = plan_bars(controls, bar_count, get_partial_score, tonality, first_root, band)
        for bar_index, plan in zip(bar_indices, plans, strict=True):
            if bar_index in copy_sources:
                yield BarPlan(plan.conditioning, fixed_bar=encoder.encode_bar(copy_sources[bar_index]))
            else:
                source_index = None if plan.repeat_of_bar is None else plan.repeat_of_bar - original_count
                empty_bar = encoder.encode_bar(bar_index)._replace(track_bars=())
                yield plan._replace(fixed_bar=empty_bar, repeat_of_bar=source_index)

    return EditPlan(
        score=score,
        bar_indices=bar_indices,
        track_indices=encoder.track_indices,
        header_track_indices=encoder.track_indices,
        context=EditContext(header, _list_capos(fretted_score, encoder), _encode_prefix(encoder, prefix_indices)),
        planner=iter_bar_plans,
        key=key,
        velocities={
            index: [find_steady_velocity(song.tracks[index].bars[bar_index] for bar_index in play_order)] * bar_count
            for index in encoder.track_indices
        },
        bar_chords=list_requested_chords(controls, key, bar_count),
        controls=controls,
        layout=layout,
    )


def _describe_song_band(
    song: Score, header: Header, track_indices: Sequence[int], form: Sequence[Section]
) -> tuple[TrackSpec, ...]:
    """Return the spec of each header track. Among several guitars, a lead is recognized by its name or its notes."""
    band = list(map(describe_track, header.tracks))
    guitars = {index: song.tracks[track_indices[index]] for index, spec in enumerate(band) if is_guitar(spec)}
    lead_indices = [index for index, track in guitars.items() if LEAD in track.name.casefold()] or [
        index for index, track in guitars.items() if estimate_role(track, range(len(song.bars))) == LEAD
    ]
    if len(lead_indices) < len(guitars):
        band = [spec._replace(role=LEAD) if index in lead_indices else spec for index, spec in enumerate(band)]
    return assign_roles(band, form)


def _select_prompt_start(song: Score, stop: int, has_copies: bool) -> int:
    """Return the first bar index to encode for a continuation. Copies need the whole song, if its tracks fit."""
    start = max(stop - MAX_BARS_AGO, 0)
    track_count = len(_find_sounding_tracks(song, range(start, stop)))
    if track_count > MAX_TRACKS:
        raise RequestError(
            f"{track_count} tracks play in bars {start + 1}-{stop}, and a continuation has at most {MAX_TRACKS}; "
            "remove some tracks, or append empty bars and rewrite them a few tracks at a time"
        )
    if has_copies and len(_find_sounding_tracks(song, range(stop))) <= MAX_TRACKS:
        return 0
    return start


def plan_accompaniment(
    song: Score,
    track_specs: Sequence[TrackSpec],
    controls: MusicalControls,
    bar_ranges: Sequence[range] = (),
    edited: Score | None = None,
) -> EditPlan:
    """Plan one new track for each of `track_specs`, over the last of `bar_ranges`, or by default all bars of `song`.

    `edited` is the result for the earlier `bar_ranges`, if there are any.
    """
    *earlier_ranges, bar_indices = bar_ranges or [range(len(song.bars))]
    if not song.note_count:
        raise RequestError("the song has no notes to accompany; write a riff first, or use generate")
    if not (earlier_ranges or _find_sounding_tracks(song, bar_indices)):
        raise RequestError(
            f"bars {bar_indices.start + 1}-{bar_indices.stop} have no notes to accompany; fill them with rewrite first"
        )
    score, roles = append_empty_tracks(song, track_specs)
    velocities = dict.fromkeys(roles, get_band_velocities(song)[bar_indices.start : bar_indices.stop])
    shared_bars = find_shared_bars(song, bar_indices, earlier_ranges, ())
    return _plan_region(edited or score, bar_indices, roles, velocities, controls, shared_bars, is_accompaniment=True)


def plan_infill(
    song: Score,
    bar_indices: range,
    track_indices: Sequence[int],
    controls: MusicalControls,
    earlier_ranges: Sequence[range] = (),
    edited: Score | None = None,
) -> EditPlan:
    """Plan a replacement of `bar_indices` in `track_indices`.

    Empty `track_indices` selects the tracks that sound in those bars, or else near them, or else anywhere.
    `edited` is `song` after the same edit of `earlier_ranges`, which are other occurrences of the section.
    """
    nearby_indices = range(max(bar_indices.start - MAX_PREFIX_BARS, 0), bar_indices.stop + MAX_SUFFIX_BARS)
    track_indices = (
        track_indices
        or _find_sounding_tracks(song, bar_indices)
        or _find_sounding_tracks(song, nearby_indices)
        or _find_sounding_tracks(song, range(len(song.bars)))
        or range(len(song.tracks))
    )
    roles: dict[int, str | None] = dict.fromkeys(track_indices)
    velocities = {index: get_rewritten_velocities(song.tracks[index], bar_indices) for index in roles}
    score = restore_playback_state(edited or song, bar_indices, list(roles))
    shared_bars = find_shared_bars(song, bar_indices, earlier_ranges, list(roles))
    return _plan_region(score, bar_indices, roles, velocities, controls, shared_bars, is_accompaniment=False)


def _find_sounding_tracks(song: Score, bar_indices: range) -> list[int]:
    span = slice(bar_indices.start, bar_indices.stop)
    return [index for index, track in enumerate(song.tracks) if any(bar.note_count for bar in track.bars[span])]


def _plan_region(
    score: Score,
    bar_indices: range,
    roles: Mapping[int, str | None],
    velocities: Mapping[int, Sequence[int]],
    controls: MusicalControls,
    shared_bars: Mapping[int, int],
    is_accompaniment: bool,
) -> EditPlan:
    """Plan fill-in-the-middle generation of `bar_indices`. The keys of `roles` are the track indices to generate.

    `shared_bars` maps a bar index to that of a bar whose notes in those tracks it copies.
    """
    if len(roles) > MAX_TRACKS:
        raise RequestError(f"{len(roles)} tracks would be generated at once; select 1 to {MAX_TRACKS} tracks")
    following_indices = range(bar_indices.stop, len(score.bars))
    prefix_indices = range(max(bar_indices.start - MAX_PREFIX_BARS, 0), bar_indices.start)
    suffix_indices = following_indices[:MAX_SUFFIX_BARS]

    fretted_score = refret_keyboard_tracks(score)
    context_tracks = _select_context_tracks(score, bar_indices, list(roles))
    context_count = len(context_tracks)
    header_tracks = [*_sort_tracks(fretted_score, context_tracks), *_sort_tracks(fretted_score, list(roles))]
    encoder = ExcerptEncoder(fretted_score, prefix_indices.start, suffix_indices.stop, header_tracks)
    header = _build_header(encoder, [None] * context_count + ["throughout"] * len(roles), roles)
    generated_header_indices = range(context_count, context_count + len(roles))

    # The key and the conditioning are estimated from the music that does not change.
    context_score = replace(score, tracks=tuple(score.tracks[index] for index in context_tracks))
    context_chroma = compute_chroma(context_score, bar_indices)
    if is_accompaniment:
        key_chroma = compute_chroma(score, bar_indices)
        extracted = extract_bar_conditioning(score, bar_indices, (*_CONTEXT_ATTRIBUTES, "section"))
    else:
        key_chroma = compute_chroma(score, [*prefix_indices, *following_indices[:_NEARBY_BAR_COUNT]])
        extracted = extract_bar_conditioning(context_score, bar_indices, _CONTEXT_ATTRIBUTES)
    estimated = next(
        (estimate_tonality(score, chroma) for chroma in (key_chroma, context_chroma) if chroma.any()), Tonality()
    )
    requested = Tonality.from_controls(controls, estimated) if controls.key or controls.chords else Tonality()
    fallback_key = None if context_chroma.any() else estimated.key
    conditionings = [
        controls.build_conditioning(
            offset, conditioning._replace(key=requested.key or conditioning.key or fallback_key)
        )
        for offset, conditioning in enumerate(extracted)
    ]
    if suffix_indices:
        (suffix_root,) = find_bar_roots(compute_chroma(score, suffix_indices[:1]))
        conditionings = add_countdown(GAP, conditionings, suffix_root)

    is_empty = not any(score.tracks[index].bars[bar_index].note_count for index in roles for bar_index in bar_indices)
    is_drums_only = all(score.tracks[index].drums for index in roles)

    # A song that ends on a held chord still does, unless that bar is rewritten on its own.
    keeps_ending = ends_on_held_chord(score) and (is_accompaniment or len(bar_indices) > 1)
    final_index = get_sounding_length(score) - 1 if keeps_ending else -1

    def plan_bar(offset: int) -> BarPlan:
        bar = encoder.encode_bar(bar_indices[offset])
        context_bar = bar._replace(track_bars=bar.track_bars[:context_count])
        if is_accompaniment and not any(context_bar.track_bars):
            return BarPlan(conditionings[offset], fixed_bar=bar)  # a new track rests when all others do
        if (source_index := shared_bars.get(bar_indices[offset])) is not None:
            track_bars = (*context_bar.track_bars, *encoder.encode_bar(source_index).track_bars[context_count:])
            return BarPlan(conditionings[offset], fixed_bar=bar._replace(track_bars=track_bars))
        if requested.key:
            scale = requested.scale
        else:
            scale = estimated.scale | find_common_pitch_classes(context_chroma[offset : offset + 1], _NEGLIGIBLE_SHARE)
        required_tracks = frozenset(index for index in generated_header_indices if is_empty or bar.track_bars[index])
        if bar_indices[offset] == final_index:
            conditioning = conditionings[offset]
            chords = conditioning.chords or estimate_chords(compute_chroma(score, [final_index]), estimated.key)[0]
            conditioning = conditioning._replace(chords=chords)
            return BarPlan(conditioning, scale, context_bar, required_tracks=required_tracks, is_final=len(chords) < 2)
        return BarPlan(
            conditionings[offset],
            scale,
            context_bar,
            required_tracks=required_tracks,
            replaced_track_bars=[
                tokens if is_drums_only or track_header.tuning else ()
                for tokens, track_header in zip(bar.track_bars, header.tracks, strict=True)
            ],
        )

    bar_plans = [plan_bar(offset) for offset in range(len(bar_indices))]
    context = EditContext(
        header=header,
        capos=_list_capos(fretted_score, encoder),
        prefix_bars=_encode_prefix(encoder, prefix_indices),
        suffix_bars=[encoder.encode_bar(index) for index in suffix_indices],
        context_track_count=context_count,
        no_copy_tracks=frozenset(generated_header_indices if is_accompaniment or len(roles) == 1 else ()),
    )
    return EditPlan(
        score=score,
        bar_indices=bar_indices,
        track_indices=encoder.track_indices[context_count:],
        header_track_indices=encoder.track_indices,
        context=context,
        planner=lambda _: iter(bar_plans),
        key=requested.key or estimated.key,
        velocities=velocities,
        bar_chords=list_requested_chords(controls, None, len(bar_indices)),
        controls=controls,
    )


def _select_context_tracks(score: Score, bar_indices: range, generated_tracks: Sequence[int]) -> list[int]:
    """Return the indices of the unchanged tracks that the model is conditioned on.

    These are the tracks with the most sounding bars, with one drum track at most, and any track that plays in a bar
    where all selected pitched tracks rest.
    """
    sounding_bars = {
        index: {bar_index for bar_index in bar_indices if track.bars[bar_index].note_count}
        for index, track in enumerate(score.tracks)
        if index not in generated_tracks
    }
    candidates = [index for index, bars in sounding_bars.items() if bars]
    selected: list[int] = []
    uncovered_bars = set(bar_indices)
    for index in sorted(candidates, key=lambda index: -len(sounding_bars[index])):
        is_drums = score.tracks[index].drums
        is_second_drum_track = is_drums and any(score.tracks[other].drums for other in selected)
        is_preferred = len(selected) < _PREFERRED_CONTEXT_TRACK_COUNT and not is_second_drum_track
        if is_preferred or sounding_bars[index] & uncovered_bars:
            selected.append(index)
            if not is_drums:
                uncovered_bars -= sounding_bars[index]
    return selected[: MAX_TRACKS - len(generated_tracks)]


def _sort_tracks(score: Score, track_indices: Sequence[int]) -> list[int]:
    """Return `track_indices` in the instrument order that the model is trained on."""
    return sorted(
        track_indices, key=lambda index: (get_instrument_order(get_track_instrument(score.tracks[index])), index)
    )


def _build_header(encoder: ExcerptEncoder, presences: Sequence[str | None], roles: Mapping[int, str | None]) -> Header:
    tracks = [
        track._replace(midi_program=encoder.programs.get(index), presence=presence, role=roles.get(index))
        for track, index, presence in zip(encoder.header.tracks, encoder.track_indices, presences, strict=True)
    ]
    return encoder.header._replace(tracks=tuple(tracks))


def _list_capos(score: Score, encoder: ExcerptEncoder) -> list[int]:
    return [score.tracks[index].capo for index in encoder.track_indices]


def _encode_prefix(encoder: ExcerptEncoder, bar_indices: range) -> list[tuple[EncodedBar, BarConditioning]]:
    return [(encoder.encode_bar(index), BarConditioning(index)) for index in bar_indices]
