"""Compares DadaGP output with the original converter's. Prints each song that differs, then the match rates.

python -m benchmarks.dadagp REFERENCE TABS

For each file X in TABS, REFERENCE has X.tokens.txt at the same relative path.
"""

import argparse
from collections import Counter
from pathlib import Path

import gtr_ctrl
from gtr_ctrl.formats.dadagp.writer import score_to_tokens
from tests.oracles.dadagp import list_note_onsets, remove_converter_artifacts


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path)
    parser.add_argument("tabs", type=Path)
    options = parser.parse_args()
    counts = Counter()
    for path in sorted(options.reference.rglob("*.tokens.txt")):
        tab = options.tabs / str(path.relative_to(options.reference)).removesuffix(".tokens.txt")
        reference_tokens = path.read_text().splitlines()
        output_tokens = score_to_tokens(gtr_ctrl.load(tab), set())
        counts["songs"] += 1
        counts["the same tokens"] += reference_tokens[1:] == output_tokens[1:]
        onsets_match = list_note_onsets(reference_tokens) == list_note_onsets(output_tokens)
        counts["the same bars and note onsets"] += onsets_match
        expected = remove_converter_artifacts(reference_tokens, tab.suffix.lower())
        actual = remove_converter_artifacts(output_tokens, tab.suffix.lower())
        counts["the same tokens except for the original's artefacts"] += expected == actual
        if expected != actual:
            pairs = enumerate(zip(expected, actual, strict=False))
            index = next((index for index, (left, right) in pairs if left != right), 0)
            remark = "" if onsets_match else " (note onsets)"
            print(f"{tab.name}{remark}: {expected[index : index + 3]} became {actual[index : index + 3]}")
    for label, count in counts.items():
        print(f"{label}: {count} ({count / counts['songs']:.1%})")


if __name__ == "__main__":
    main()
