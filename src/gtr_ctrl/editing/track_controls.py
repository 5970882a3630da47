"""Adding the requested roles and track controls to the plan of an edit."""

from collections.abc import Callable, Iterator, Mapping

from gtr_ctrl.editing.planning import EditPlan
from gtr_ctrl.generation.band import allows_fill
from gtr_ctrl.generation.request import BarPlan, TrackSpec
from gtr_ctrl.score import Score
from gtr_ctrl.tokenization.compact.conditioning import SECTION
from gtr_ctrl.tokenization.compact.track_controls import TrackControls


def apply_track_specs(plan: EditPlan, track_specs: Mapping[int, TrackSpec]) -> EditPlan:
    """Return `plan` with the roles and controls of `track_specs`, whose keys are track indices of `plan.score`."""
    header_tracks = list(plan.context.header.tracks)
    track_controls = {}
    for track_index, track_spec in track_specs.items():
        header_index = plan.header_track_indices.index(track_index)
        track_controls[header_index] = track_spec.controls
        if track_spec.role:
            header_tracks[header_index] = header_tracks[header_index]._replace(role=track_spec.role)
    header = plan.context.header._replace(tracks=tuple(header_tracks))
    return plan._replace(context=plan.context._replace(header=header, track_controls=track_controls))


def add_drum_fills(plan: EditPlan) -> EditPlan:
    """Return `plan`, in which the drums that have an entry in its track controls lead into each section with a fill."""
    grooves = {
        header_index: controls
        for header_index, controls in plan.context.track_controls.items()
        if plan.score.tracks[plan.header_track_indices[header_index]].drums
    }

    def iter_bar_plans(get_partial_score: Callable[[], Score]) -> Iterator[BarPlan]:
        for bar_plan in plan.planner(get_partial_score):
            bar = bar_plan.conditioning
            ends_section = bar.goal == SECTION and bar.bars_to_goal == 1
            section_bar_count = (bar.section_bar_index or 0) + 1
            fills = {
                index: TrackControls(texture="fill")
                for index, groove in grooves.items()
                if ends_section and allows_fill(groove, section_bar_count)
            }
            yield bar_plan._replace(track_controls=fills)

    return plan._replace(planner=iter_bar_plans)
