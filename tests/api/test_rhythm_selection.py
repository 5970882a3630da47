"""The model's choice among rhythm candidates."""

from gtr_ctrl.api.loading import complete_import
from gtr_ctrl.formats import registry
from gtr_ctrl.formats.importing import ImportedScore, RhythmCandidates

BLANK_ROWS = "".join(f"{label}|{'-' * 32}|{'-' * 32}|\n" for label in "GDA")


def test_model_prefers_likely_reading_unless_spacing_rules_it_out():
    score = registry.loads(BLANK_ROWS + "E|0---0---3---0---5---0---3---2---|0----0-3-----0--5-0------3-2----|\n")
    (track,) = score.tracks
    regular, irregular = track.bars
    for costs, expected in (((0.0, 1.0), regular), ((0.0, 500.0), irregular)):
        candidates = RhythmCandidates(0, 1, (irregular, regular), costs)
        result = complete_import(ImportedScore(score, rhythm_candidates=(candidates,)))
        assert result.score.tracks[0].bars == (regular, expected)
