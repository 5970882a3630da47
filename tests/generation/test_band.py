"""The arrangement of a band over a form: first as plans, then in generated songs."""

import pytest

import gtr_ctrl
from gtr_ctrl.api.form_parsing import parse_form
from gtr_ctrl.api.track_parsing import parse_track_specs
from gtr_ctrl.generation.band import assign_roles
from gtr_ctrl.generation.planning import plan_bars
from gtr_ctrl.generation.request import HIGH, GenerationRequest, MusicalControls
from gtr_ctrl.generation.resampling import split_passages
from gtr_ctrl.score.parsing import parse_chords, parse_key
from tests.support.builders import list_onsets, make_bar, make_beat, make_song, make_track

BAND = "distorted:rhythm,distorted:lead,bass,drums"
RHYTHM, LEAD, BASS, DRUMS = range(4)


PARTIAL_SCORE = make_song(*[make_track(make_bar(*[make_beat(8, (6, 0))] * 8))] * 4)


def list_plans(form, instruments=BAND, key="Em", **fields):
    controls = MusicalControls(key=parse_key(key), form=parse_form(form), **fields)
    bar_count = sum(section.bar_count for section in controls.form)
    return list(plan_bars(controls, bar_count, lambda: PARTIAL_SCORE, band=parse_track_specs(instruments)))


def list_chords(plans):
    return [" ".join(map(str, plan.conditioning.chords)) for plan in plans]


def test_lead_rests_in_most_of_a_verse_and_everyone_plays_the_chorus():
    plans = list_plans("verse chorus")
    assert [plan.silent_tracks for plan in plans] == [{LEAD}] * 6 + [set()] * 10
    assert all(plan.playing_tracks == {RHYTHM, LEAD, BASS, DRUMS} for plan in plans[8:])


@pytest.mark.parametrize(("form", "instruments"), [("verse outro", BAND), ("verse chorus", "clean:lead,drums")])
def test_lead_plays_verses_if_it_has_no_other_section_or_no_accompanist(form, instruments):
    assert not any(plan.silent_tracks for plan in list_plans(form, instruments))


def test_lead_owns_the_solo_and_requested_controls_override_its_defaults():
    plans = list_plans("solo outro", "distorted:rhythm,distorted:lead:tremolo")[:8]
    assert all(plan.soloist == LEAD and LEAD in plan.playing_tracks for plan in plans)
    assert {plan.track_controls[LEAD].technique for plan in plans} == {"tremolo"}


def test_chorus_opens_with_chords_at_least_as_busy_as_the_verse():
    chorus_controls = [plan.track_controls[RHYTHM][:2] for plan in list_plans("verse:1 chorus:3 outro:1")[1:4]]
    assert chorus_controls == [("7-8", "power-chords")] * 2 + [(None, "power-chords")]


def test_bass_ends_on_a_single_note():
    assert list_plans("outro")[-1].track_controls[BASS].texture == "single-notes"


def test_easy_solo_has_no_bends():
    plans = list_plans("solo(easy) outro")[:8]
    assert {plan.track_controls[LEAD].technique for plan in plans} == {"legato", "vibrato", None}


@pytest.mark.parametrize(
    ("instruments", "form", "expected_roles"),
    [
        ("distorted,distorted,bass", "verse solo", [None, "lead", None]),
        ("distorted,clean:chords", "verse solo", ["lead", None]),
        ("distorted,distorted", "verse chorus", [None, None]),
        ("distorted,bass", "solo", [None, None]),
    ],
)
def test_solo_makes_one_of_several_guitars_the_lead(instruments, form, expected_roles):
    assert [track.role for track in assign_roles(parse_track_specs(instruments), parse_form(form))] == expected_roles


@pytest.mark.parametrize(
    ("drums", "expected_indices"), [("drums", [3, 11]), ("drums:half-time", [11]), ("drums:light", [])]
)
def test_drums_fill_into_each_new_section(drums, expected_indices):
    plans = list_plans("intro verse A:2 outro", f"clean,{drums}")
    fill_indices = [index for index, plan in enumerate(plans) if "fill" in plan.track_controls.get(1, ())]
    assert fill_indices == expected_indices


def test_section_overrides_players_controls_and_levels():
    intro, verse, _ = list_plans("intro:1(only bass) verse:1(lead, no drums, distorted:palm-mute, dense) chorus:1")
    assert (intro.playing_tracks, intro.silent_tracks) == ({BASS}, {RHYTHM, LEAD, DRUMS})
    assert (verse.playing_tracks, verse.silent_tracks) == ({RHYTHM, LEAD, BASS}, {DRUMS})
    assert {index: controls.technique for index, controls in verse.track_controls.items()} == {RHYTHM: "palm-mute"}
    assert (intro.conditioning.density, verse.conditioning.density) == (None, HIGH)


def test_levels_are_resampled_for_each_section_on_its_own():
    controls = MusicalControls(form=parse_form("A:3 B:2(dense) C:2 D:1"))
    passages = split_passages(GenerationRequest(None, (), 8, musical_controls=controls))
    assert [(passage.density, bars) for passage, bars in passages] == [
        (None, range(3)),
        (HIGH, range(3, 5)),
        (None, range(5, 8)),
    ]


def test_repeat_with_other_players_changes_only_those_and_with_other_chords_is_new():
    plans = list_plans("A:1(Em, no drums) A(drums) A(drums) A(C) outro:1")
    assert [plan.repeat_of_bar for plan in plans] == [None, 0, 1, None, None]
    assert [plan.changed_tracks for plan in plans[1:3]] == [{DRUMS}, set()]


@pytest.mark.parametrize(
    ("form", "key", "chords", "expected_chords"),
    [
        ("outro", "C", None, ["", "", "G", "C"]),
        ("outro:2", "B locrian", None, ["C", "B5"]),
        ("outro", "Em", "Em C G D", ["Em", "C", "G D", "Em"]),
        ("outro", "C", "C Am F G", ["C", "Am", "F", "C"]),
        ("verse:2(E5 G5) outro:2", "Em", None, ["E5", "G5", "D", "E5"]),
        ("verse:2 chorus:2(Bb Eb)", "E", "E A", ["E", "A", "Bb Eb", "Bb"]),
    ],
)
def test_song_ends_with_a_cadence(form, key, chords, expected_chords):
    assert list_chords(list_plans(form, key=key, chords=parse_chords(chords) if chords else ())) == expected_chords


def test_generated_song_follows_its_sections():
    form = "verse:2(Am F, no drums) verse(drums) solo:2(G, only lead and bass) outro:1"
    (take,) = gtr_ctrl.generate("rock", BAND, form=form, swing=True, seed=1)
    score = take.score
    players = [{index for index, track in enumerate(score.tracks) if track.bars[bar].note_count} for bar in range(6)]
    assert players == [{RHYTHM, BASS}] * 2 + [{RHYTHM, BASS, DRUMS}] * 2 + [{LEAD, BASS}] * 2
    for index in (RHYTHM, BASS):
        onsets = [onset[1:] for onset in list_onsets(score) if onset[0] == index]
        assert [onset for onset in onsets if onset[0] < 2] == [
            (bar - 2, *rest) for bar, *rest in onsets if 2 <= bar < 4
        ]
    names = [
        [beat.text for track in score.tracks for _, beat in track.bars[bar].timed_beats() if beat.text]
        for bar in range(7)
    ]
    assert names == [["Am"], ["F"], ["Am"], ["F"], ["G"], ["G"], []]
    assert {bar.swing for bar in score.bars} == {"eighth"}


def test_band_of_the_models_choice_has_a_lead_and_the_named_instruments():
    (take,) = gtr_ctrl.generate("folk", form="verse:1(no drums, piano) solo:1", seed=1)
    assert {"Rhythm Guitar", "Lead Guitar", "Drums", "Piano"} <= {track.name for track in take.score.tracks}
