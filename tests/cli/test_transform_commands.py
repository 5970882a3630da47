from pathlib import Path

import pytest

import gtr_ctrl
from tests.support.builders import list_onsets, make_band_song


@pytest.fixture
def song(run_cli):
    gtr_ctrl.save(make_band_song(1, length=2), "song.gp5")
    return gtr_ctrl.load("song.gp5")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("transpose song.gp5 --semitones -2", "song-transposed.gp5"),
        ("simplify song.gp5 --track 1 --amount 1", "song-simplified.gp5"),
        ("vary song.gp5 --bars 2 --keep rhythm --seed 4", "song-4.gp5"),
        ("add-track song.gp5 --instrument harmony:sixths --track 1 --bars 1 -o twin.gp", "twin.gp"),
    ],
)
def test_output_is_written_beside_the_input_and_not_overwritten(run_cli, song, command, output):
    result = run_cli(*command.split())
    assert result.exit_code == 0
    assert result.stdout.startswith(f"{output}: ")
    assert list_onsets(gtr_ctrl.load(output)) != list_onsets(song)
    run_cli(*command.split()).assert_error(1, "already exists")


@pytest.mark.parametrize(
    ("command", "fragment"),
    [
        ("transpose song.gp5", "give --semitones, --key, --tuning or --capo"),
        ("transpose song.gp5 --semitones 2 --key G", "--semitones and --key"),
        ("transpose song.gp5 --semitones 99", "from -24 to 24"),
        ("transpose song.gp5 --capo 2 --bars 1", "omit --bars"),
        ("transpose song.gp5 --semitones 1 --track 3", "only drums"),
        ("simplify song.gp5 --section chorus", "no section markers"),
        ("vary song.gp5 --amount 35", "--amount cannot be 35"),
        ("vary song.gp5 --keep all", "rhythm"),
        ("vary song.gp5 --track 9", "no track 9"),
        ("add-track song.gp5 --instrument harmony:fifths", "thirds"),
        ("add-track song.gp5 --instrument harmony,bass", "separate step"),
        ("add-track song.gp5 --instrument harmony --takes 2", "omit --takes"),
        ("add-track song.gp5 --instrument harmony --track 3", "no frets"),
        ("add-track song.gp5 --instrument bass --track 1", "--track applies only"),
    ],
)
def test_invalid_arguments_write_nothing(run_cli, song, command, fragment):
    run_cli(*command.split()).assert_error(2, fragment)
    assert [path.name for path in Path().iterdir()] == ["song.gp5"]
