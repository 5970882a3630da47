"""Read plain-text tablature as a Score with an estimated rhythm."""

from collections.abc import Sequence

import chardet

from gtr_ctrl.errors import TabError
from gtr_ctrl.formats import limits
from gtr_ctrl.formats.importing import ImportedScore
from gtr_ctrl.formats.signatures import reject_text_format
from gtr_ctrl.formats.text_tab.exported_layout import read_exported_layout
from gtr_ctrl.formats.text_tab.staves import TextStaff, find_staves, remove_double_spacing, split_lines
from gtr_ctrl.formats.text_tab.typed_layout import TypedLayoutReader, select_music_staves
from gtr_ctrl.formats.text_tab.untimed_score import build_score

_CHARSETS = ("utf-8", "utf-8-sig", "utf-16", "cp1252", "cp1250", "cp1251", "cp932", "gb18030", "cp949")


def read_score(data: bytes, charset: str | None) -> ImportedScore:
    """Parse `data`, whose `charset` is detected if it is None."""
    limits.check_limit("bytes of text tab", len(data))
    charset = charset or chardet.detect(data, include_encodings=_CHARSETS, compat_names=False)["encoding"]
    text = data.decode(charset or "utf-8", "replace")
    limits.check_limit("lines", text.count("\n") + text.count("\r") - text.count("\r\n"))
    if "new_measure" in text:
        raise TabError("it is DadaGP text in UTF-16; save it as UTF-8")
    if "--" not in text or text.lstrip().startswith("<?xml"):
        reject_text_format(text)
    lines = remove_double_spacing(split_lines(text))
    if not any(lines):
        raise TabError("it is empty except for whitespace; save or copy it again")
    untimed = read_exported_layout(lines)
    if not untimed:
        staves = find_staves(lines)
        limits.check_limit("staves", len(staves))
        if not (music_staves := select_music_staves(staves)):
            reject_text_format(text)
            raise TabError(
                "it is neither a Guitar Pro file nor DadaGP text, and has no tab staff (lines such as e|--0--3--|)"
            )
        if not text.endswith(("\n", "\r")):
            _reject_truncated_staff(staves, len(lines))
        untimed = TypedLayoutReader(lines, music_staves).read()
        if not any(untimed_bar.offsets or untimed_bar.overlays for untimed_bar in untimed.bars):
            raise TabError("its tab staves have no notes")
    return build_score(untimed)


def _reject_truncated_staff(staves: Sequence[TextStaff], line_count: int) -> None:
    """Raise TabError if the text ends within a row, before the bar line that closes the previous row."""
    *previous_rows, row = (row for staff in staves[-2:] for row in staff.rows)
    if staves[-1].stop_index < line_count or not previous_rows or row.endswith("|"):
        return
    if previous_rows[-1].endswith("|") and len(row) < len(previous_rows[-1]) - 2:
        raise TabError(f"it is cut short in the staff at line {staves[-1].line_index + 1}; save or copy it again")
