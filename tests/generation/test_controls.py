"""Key, chords, levels, roles, loops and forms."""

import random
from statistics import fmean

import pytest

import gtr_ctrl
from gtr_ctrl.analysis import attributes, harmony
from gtr_ctrl.api.attribute_parsing import parse_fixed_attributes
from gtr_ctrl.api.form_parsing import parse_form
from gtr_ctrl.api.track_parsing import parse_track_specs
from gtr_ctrl.metrics import rhythm
from gtr_ctrl.score.harmony import Chord, Key
from gtr_ctrl.score.parsing import parse_chords, parse_key
from tests.oracles.rules import find_orphan_ties, find_rule_violations
from tests.support.builders import list_onsets, make_bar, make_beat, make_song, make_track

BAND = "distorted,clean,bass,drums"


def list_pitched_onsets(score):
    return [
        (index, bar_index, tick, pitch)
        for index, bar_index, tick, pitch in list_onsets(score)
        if not score.tracks[index].drums
    ]


@pytest.mark.parametrize(
    ("genre", "key", "pitch_classes", "signature"),
    [
        ("metal", "Bb major", {10, 0, 2, 3, 5, 7, 9}, (-2, False)),
        ("jazz", "F# phrygian", {6, 7, 9, 11, 1, 2, 4}, (2, True)),
    ],
)
def test_key_constrains_notes_and_sets_the_signature(genre, key, pitch_classes, signature):
    for take in gtr_ctrl.generate(genre, BAND, 8, key=key, seed=1, takes=3):
        assert fmean(pitch % 12 in pitch_classes for *_, pitch in list_pitched_onsets(take.score)) >= 0.9
        assert (take.key, (take.score.bars[0].key, take.score.bars[0].minor)) == (key, signature)


def test_chords_constrain_notes_and_are_annotated():
    chord_pitch_classes, bass_pitch_classes = [{4, 7, 11}, {0, 4, 7}, {2, 6, 9}], [4, 0, 6]
    for take in gtr_ctrl.generate("rock", BAND, 6, chords="Em C D/F#", seed=1, takes=3):
        notes = list_pitched_onsets(take.score)
        assert fmean(pitch % 12 in chord_pitch_classes[bar_index % 3] for _, bar_index, _, pitch in notes) >= 0.8
        first_bass_pitches = {bar_index: pitch for index, bar_index, _, pitch in reversed(notes) if index == 2}
        assert (
            fmean(pitch % 12 == bass_pitch_classes[bar_index % 3] for bar_index, pitch in first_bass_pitches.items())
            >= 0.8
        )
        names = [
            beat.text for n in range(6) for t in take.score.tracks for _, beat in t.bars[n].timed_beats() if beat.text
        ]
        assert names == ["Em", "C", "D/F#"] * 2


@pytest.mark.parametrize(
    ("control", "levels", "compute_metric"),
    [
        ("density", ("low", "high"), attributes.compute_density),
        ("variation", ("low", "high"), rhythm.compute_distinct_bar_share),
        ("difficulty", ("easy", "hard"), attributes.compute_difficulty),
    ],
)
def test_higher_level_raises_its_metric(control, levels, compute_metric):
    low, high = (
        gtr_ctrl.generate("rock", "distorted,bass", 8, seed=1, takes=4, **{control: level}) for level in levels
    )
    assert fmean(compute_metric(take.score) for take in low) < fmean(compute_metric(take.score) for take in high)


def test_lead_role_plays_higher_than_rhythm_role():
    for take in gtr_ctrl.generate("rock", "distorted:lead, distorted : Rhythm", 8, seed=1, takes=3):
        assert [track.name for track in take.score.tracks] == ["Lead Guitar", "Rhythm Guitar"]
        lead_pitch, rhythm_pitch = (
            fmean(pitch for index, *_, pitch in list_onsets(take.score) if index == n) for n in (0, 1)
        )
        assert lead_pitch > rhythm_pitch


def test_form_repeats_sections_and_ends_on_the_tonic(alphatab, tmp_path):
    form = "intro:2 verse:4 chorus:4 verse:6 chorus outro:2"
    for take in gtr_ctrl.generate("rock", BAND, form=form, key="A", seed=1, takes=3, output=tmp_path / "t.gp5"):
        score = take.score
        assert [(n, bar.marker.text) for n, bar in enumerate(score.bars) if bar.marker] == [
            (0, "Intro"), (2, "Verse"), (6, "Chorus"), (10, "Verse"), (16, "Chorus"), (20, "Outro")
        ]  # fmt: skip
        assert list_onsets(score.only_bars(range(2, 6))) == list_onsets(score.only_bars(range(10, 14)))
        assert list_onsets(score.only_bars(range(2, 4))) == list_onsets(score.only_bars(range(14, 16)))
        assert list_onsets(score.only_bars(range(2, 6))) != list_onsets(score.only_bars(range(6, 10)))
        final_notes = [
            (tick, pitch % 12) for _, bar_index, tick, pitch in list_pitched_onsets(score) if bar_index == 21
        ]
        assert (0, 9) in final_notes
        assert set(final_notes) <= {(0, 9), (0, 1), (0, 4)}
        assert list(find_rule_violations(alphatab.read(take.path))) == list(find_orphan_ties(score)) == []


def test_all_controls_combined_stay_playable(alphatab, tmp_path):
    controls = {"time": "7/8", "tuning": "dadgad", "capo": 9, "key": "Bb locrian", "chords": "Bbm7b5 E13 | C#aug/G"}
    controls |= {
        "density": "high",
        "variation": "low",
        "difficulty": "easy",
        "loop": True,
        "temperature": 2,
        "tempo": 300,
    }
    for take in gtr_ctrl.generate(
        "folk", "clean:lead,clean,bass,drums", 4, seed=1, takes=2, output=tmp_path / "t.gp5", **controls
    ):
        assert list(find_rule_violations(alphatab.read(take.path))) == list(find_orphan_ties(take.score)) == []
        assert (take.score.bars[0].repeat_open, take.score.bars[-1].repeat_plays) == (True, 2)


def test_key_and_chords_are_estimated_from_chroma():
    shapes = [((5, 0), (4, 2), (3, 2), (2, 1)), ((4, 0), (3, 2), (2, 3), (1, 1)), ((6, 0), (5, 2), (4, 2), (3, 0))]
    am, dm, em = (make_beat(2, *reversed(shape)) for shape in shapes)
    chroma = harmony.compute_chroma(
        make_song(
            make_track(
                make_bar(am, am),
                make_bar(dm, em),
                make_bar(am, am),
                make_bar(*(make_beat(16, (6, fret)) for fret in range(16))),
                make_bar(),
            )
        )
    )
    assert harmony.estimate_key(chroma[:3]) == Key(9, "minor")
    assert harmony.estimate_chords(chroma, None) == [
        (Chord(9, "m"),),
        (Chord(2, "m"), Chord(4, "m")),
        (Chord(9, "m"),),
        (),
        (),
    ]
    assert harmony.estimate_key(chroma[4:]) is None


@pytest.mark.parametrize(
    ("arguments", "fragments"),
    [
        (["--key", "H"], ["unknown key", "G major"]),
        (["--key", "G", "majr"], ["did you mean major", "dorian"]),
        (["--chords", "Em", "Cxyz"], ["Cxyz", "maj7"]),
        (["--chords", "|"], ["Em C G D"]),
        (["--density", "very"], ["low, medium, high"]),
        (["--instruments", "bass:lead"], ["lead does not fit bass"]),
        (["--instruments", "clean:loud"], ["rhythm, lead"]),
        (["--form", "verse:0"], ["verse:0", "verse:8"]),
        (["--form", "verse:9999"], ["2000"]),
        (["--form", "verse", "--bars", "5"], ["8 new bars", "--bars"]),
    ],
)
def test_invalid_control_is_an_error_and_writes_no_file(run_cli, tmp_path, arguments, fragments):
    run_cli("generate", *arguments).assert_error(2, *fragments)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("parse", "text"),
    [
        (parse_key, "F# harmonic minor"),
        (parse_chords, "Em7 | C D/F# | Bbsus4"),
        (parse_form, "intro-pre-chorus:8(Em C, no bass, lead:bend, low density) x2"),
        (parse_track_specs, "distorted:rhythm,clean:lead,bass"),
        (lambda text: parse_fixed_attributes(None, None, text, 0), "C2 G2 D3 Gb3 B3 D4"),
    ],
)
def test_fuzzed_text_parses_or_raises_gtr_ctrl_error(parse, text):
    """Any other exception fails the test. Both outcomes must occur, or the mutations are too weak or too strong."""
    rng = random.Random(0)
    outcomes = set()
    for _ in range(10_000):
        characters = list(text)
        for _ in range(rng.randint(1, 4)):
            index = rng.randrange(len(characters) + 1)
            characters[index : index + rng.choice((0, 1, 1, 9))] = rng.choice(
                ["", *text, *"|/:,-#bB0\n\0\u0663\u212a\u266d\xdf"]
            )
        try:
            outcomes.add(bool(parse("".join(characters))))
        except gtr_ctrl.GtrCtrlError:
            outcomes.add(False)
    assert outcomes == {True, False}
