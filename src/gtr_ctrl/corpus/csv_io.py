"""Reading CSV files as people save them, and writing them so that a spreadsheet evaluates no text."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from gtr_ctrl.errors import CorpusError
from gtr_ctrl.utils.filesystem import write_atomically

# A spreadsheet that assumes another separator ignores our quoting, so a cell may begin after any separator.
# An apostrophe is inserted there before a formula's first character. Text that already has apostrophes there gets one
# more, which makes the escaping reversible.
_CELL_START = r"""(?:^|[,;|\t\r\n])[ "]*"""
_FORMULA_START = r"'*[=+@\uff1d\uff0b\uff0d\uff20-]"  # with the full-width forms
# After a space only "=" counts, so that "Artist - Title" stays readable.
_BEFORE_FORMULA = rf"""({_CELL_START}(?={_FORMULA_START})| "*(?='*=))"""


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", newline="")
    except OSError as error:
        raise CorpusError(f"cannot read {path}: {error.strerror}; check the path") from error
    except UnicodeDecodeError as error:
        raise CorpusError(f'{path} is not UTF-8 text; save it as "CSV UTF-8"') from error


def read_table(path: Path, required_columns: Sequence[str]) -> list[tuple[int, dict[str, str]]]:
    """Return (1-based position, cells by column) for each row below the first line with all `required_columns`."""
    lines = io.StringIO(read_text(path), newline="").readlines()
    try:
        for delimiter in ",;\t":
            for header_index, line in enumerate(lines):
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                header = ["_".join(cell.casefold().split()) for cell in cells]
                if set(required_columns) <= set(header):
                    if repeated := [name for name in required_columns if header.count(name) > 1]:
                        raise CorpusError(f"{path} has two columns named {repeated[0]}; keep one")
                    rows = csv.reader(
                        lines[header_index + 1 :], delimiter=delimiter, skipinitialspace=True, strict=True
                    )
                    return [
                        (row_number, _parse_row(path, row_number, header, row))
                        for row_number, row in enumerate(rows, header_index + 2)
                    ]
    except csv.Error as error:
        raise CorpusError(f"{path} is not valid CSV ({error}); save it again from a spreadsheet") from error
    raise CorpusError(f"{path} has no header row with the columns {' and '.join(required_columns)}; add one")


def _parse_row(path: Path, row_number: int, header: list[str], cells: list[str]) -> dict[str, str]:
    if any(cell.strip() for cell in cells[len(header) :]):
        raise CorpusError(f"{path}, row {row_number}: more cells than columns; quote a value that holds the separator")
    return dict(zip(header, (_unescape_formulas(cell).strip() for cell in cells), strict=False))


def _escape_formulas(text: str) -> str:
    return re.sub(_BEFORE_FORMULA, r"\1'", text)


def _unescape_formulas(text: str) -> str:
    return re.sub(f"{_BEFORE_FORMULA}'", r"\1", text)


def encode_table(rows: Iterable[Sequence[object]]) -> bytes:
    """Return CSV in UTF-8 with a BOM, which Excel needs. Strings are quoted and escaped; `read_table` restores them."""
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_STRINGS).writerows(
        [_escape_formulas(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return text.getvalue().encode("utf-8-sig", "backslashreplace")


def write_file_table(path: Path, column: str, values: Iterable[tuple[str, str]]) -> None:
    """Write (relative path, value) pairs as the columns `file` and `column`, sorted by path."""
    write_atomically(path, encode_table([("file", column), *((f"./{name}", value) for name, value in sorted(values))]))
