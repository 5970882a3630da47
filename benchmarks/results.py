"""Rerun the paper's experiments, and replace the tables and figures of docs/results.md.

python -m benchmarks.results CORPUS REPORT [OPTIONS OF gtr-ctrl reproduce]
"""

import argparse
import re
import sys
from pathlib import Path

from gtr_ctrl import cli
from gtr_ctrl.experiments.report import MARKDOWN_FILE
from gtr_ctrl.utils.filesystem import create_directory, write_atomically

ROOT = Path(__file__).parents[1]
MODELS = ("shipped",)
SAMPLE_COUNT = 30
SONG_COUNT = 400
MARKER = "<!-- benchmarks/results.py writes everything below this line. -->\n"
IMAGE_PATTERN = r"(?m)^!\[\]\((.+)\)$"


def update_page(report_directory, page_path):
    """Replace the text after MARKER by the report without its title, and the page's figures by the report's."""
    introduction, old_body = page_path.read_text(encoding="utf-8").split(MARKER)
    _title, body = (report_directory / MARKDOWN_FILE).read_text(encoding="utf-8").split("\n", 1)
    create_directory(page_path.parent / "figures")
    for name in re.findall(IMAGE_PATTERN, body):
        write_atomically(page_path.parent / "figures" / name, (report_directory / name).read_bytes())
    body = re.sub(IMAGE_PATTERN, r"![](figures/\1)", body)
    write_atomically(page_path, (introduction + MARKER + body).encode())
    for name in set(re.findall(IMAGE_PATTERN, old_body)) - set(re.findall(IMAGE_PATTERN, body)):
        (page_path.parent / name).unlink(missing_ok=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("corpus")
    parser.add_argument("report", type=Path, help="a directory that keeps the samples between runs")
    parser.add_argument("--model", action="append", help="default: shipped")
    options, other_arguments = parser.parse_known_args()
    arguments = ["reproduce", options.corpus, "-o", str(options.report), "--count", str(SAMPLE_COUNT)]
    arguments += ["--songs", str(SONG_COUNT)]
    arguments += [f"--model={model}" for model in options.model or MODELS]
    if exit_code := cli.main([*arguments, *other_arguments]):
        sys.exit(exit_code)
    update_page(options.report, ROOT / "docs" / "results.md")


if __name__ == "__main__":
    main()
