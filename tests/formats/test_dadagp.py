"""The DadaGP reader and writer."""

import pytest

import gtr_ctrl
from gtr_ctrl.formats import registry
from gtr_ctrl.formats.dadagp.writer import score_to_tokens
from gtr_ctrl.score import Metre, Note
from gtr_ctrl.score.tunings import TUNINGS
from tests.oracles.dadagp import remove_converter_artifacts
from tests.support.builders import (
    list_onsets,
    make_bar,
    make_beat,
    make_drum_track,
    make_quarter_notes,
    make_song,
    make_track,
)

TEXT = """artist:unknown
downtune:-1
tempo:120
start
new_measure
distorted0:note:s6:f-2
nfx:palm_mute
drums:note:36
wait:1920
distorted0:note:s5:f7
wait:960
distorted0:note:s5:f7
nfx:tie
wait:960
end
"""
DROP_C_SHARP = tuple(pitch - 1 for pitch in TUNINGS["drop-d"])
SONG = make_song(
    make_track(
        make_bar(make_beat(2, Note(6, 0, palm_mute=True)), make_beat(4, (5, 7)), make_beat(4, Note(5, 7, tie=True))),
        tuning=DROP_C_SHARP,
    ),
    make_drum_track(make_bar(make_beat(1, (1, 36)))),
)


def test_writer_produces_exact_tokens():
    assert registry.dumps(SONG, "dadagp").data.decode() == TEXT


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TEXT.replace("\n", "\r\n"),
        TEXT.replace("\n", " \n\n"),
        TEXT.replace("\n", " "),
        TEXT.replace("end\n", ""),
        TEXT.replace("artist:unknown", "genre:metal\ninst_start\ndistorted0\ndrums\ninst_end"),
        TEXT.replace("f7\nnfx:tie", "f0\nnfx:tie"),  # as the original converter writes a tie
        TEXT.replace("wait:1920", "nfx:nonsense\nbanjo:note:s1:f1\nbass:note:s9:f1\nwait:x\nwait:1920"),
        TEXT + "new_measure\nbass:note:s2:f0\nwait:960",
    ],
)
def test_reader_accepts_variants_from_models_and_editors(text):
    actual = registry.loads(text.encode())
    assert actual == registry.loads(TEXT.encode())
    assert [(track.tuning, track.bars) for track in actual.tracks] == [
        (track.tuning, track.bars) for track in SONG.tracks
    ]


def test_reader_keeps_notes_of_overfull_bar():
    actual = registry.loads(TEXT.replace("wait:1920", "wait:2880\nwait:1").encode())
    assert actual.bars[0].metre == Metre(5, 4)
    assert len(list_onsets(actual)) == 3


def test_drum_chord_converts_up_to_note_limit():
    def load_drum_chord(count):
        drum_tokens = "".join(f"drums:note:{number}\n" for number in range(36, 36 + count))
        return registry.loads(TEXT.replace("drums:note:36\n", drum_tokens).encode())

    assert list_onsets(registry.loads(registry.dumps(load_drum_chord(13), "gp").data)) == list_onsets(
        load_drum_chord(13)
    )
    with pytest.raises(gtr_ctrl.GtrCtrlError, match="20 notes in a beat"):
        registry.dumps(load_drum_chord(21), "gp")


def test_reader_moves_negative_fret_to_lower_string():
    actual = registry.loads(TEXT.replace("s5:f7", "s2:f-1").encode())
    assert actual.tracks[0].bars[0].voices[0][1].notes == (Note(3, 3),)


def test_writer_assigns_free_prefixes_before_merging_tracks(tmp_path):
    score = make_song(*(make_track(make_quarter_notes(fret, fret, fret, fret)) for fret in range(7)))
    prefixes = {token.partition(":")[0] for token in score_to_tokens(score, set()) if ":note:" in token}
    assert prefixes == {"distorted0", "distorted1", "distorted2", "clean0", "clean1", "leads"}
    assert any(loss.startswith("4 notes lost") for loss in gtr_ctrl.save(score, tmp_path / "a.txt"))


@pytest.mark.parametrize("name", ["progmetal.gp3", "slapbass.gp3"])
def test_writer_matches_published_examples(shared, name):
    expected_tokens = (shared / "dadagp" / f"{name}.tokens.txt").read_text().splitlines()
    actual_tokens = score_to_tokens(gtr_ctrl.load(shared / "dadagp" / name), set())
    assert remove_converter_artifacts(actual_tokens, ".gp3") == remove_converter_artifacts(expected_tokens, ".gp3")
    assert len(list_onsets(registry.loads("\n".join(expected_tokens).encode()))) == len(
        list_onsets(gtr_ctrl.load(shared / "dadagp" / name))
    )
