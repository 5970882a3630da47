"""Write a Score as a PDF: a title block, the systems, then the lyrics and the legend."""

import json
from collections.abc import Iterable

import typst
from lxml import etree

from gtr_ctrl.formats.feature_support import SerializationResult
from gtr_ctrl.formats.pdf.canvas import FONT_FAMILY, Canvas
from gtr_ctrl.formats.pdf.systems import SYSTEM_WIDTH, draw_systems
from gtr_ctrl.formats.text_tab import writer as text_tab
from gtr_ctrl.score import Score

_PAGE_HEIGHT = 720.0  # points. With SYSTEM_WIDTH, this area also fits US Letter paper
_SYSTEM_GAP = 9.0
_TITLE_SIZE = 16.0
_TEXT_SIZE = 8.5
# The pages are passed as data, so that no user text is parsed as Typst markup.
_DOCUMENT = b"""
#set document(date: none)
#set page(paper: "a4", margin: (x: 36pt, top: 36pt, bottom: 70pt), numbering: "1 / 1")
#set text(size: 8pt)
#for svg in json(bytes(sys.inputs.pages)) { page(image(bytes(svg), format: "svg", width: 100%)) }
"""


def write_score(score: Score, charset: str | None) -> SerializationResult:
    """Engrave `score` on A4 pages. `charset` is ignored."""
    summary = text_tab.render_summary(score)
    title = summary.pop(0) if text_tab.format_title(score) else ""
    groups = [
        [_draw_text_line(title, _TITLE_SIZE)],
        [_draw_text_line(line) for line in (*summary, *text_tab.render_credits(score))],
        *draw_systems(score),
        [_draw_text_line(line) for line in text_tab.render_lyrics(score)],
        [_draw_text_line(line) for line in text_tab.render_legend(score)],
    ]
    pages = [_serialize_page(page) for page in _paginate_blocks(groups)]
    data = typst.compile(_DOCUMENT, format="pdf", sys_inputs={"pages": json.dumps(pages)})
    assert isinstance(data, bytes)
    return SerializationResult(data, text_tab.find_left_out_features(score))


def _draw_text_line(text: str, size: float = _TEXT_SIZE) -> Canvas:
    canvas = Canvas()
    canvas.draw_captions([(0, text)], size, SYSTEM_WIDTH)
    return canvas


def _paginate_blocks(groups: Iterable[list[Canvas]]) -> list[list[tuple[float, Canvas]]]:
    """Return the (top, block) pairs of each page. A group is split only if it is taller than a page."""
    pages: list[list[tuple[float, Canvas]]] = [[]]
    top = 0.0
    for group in groups:
        group_height = sum(block.height for block in group)
        for index, block in enumerate(group):
            required_height = group_height if index == 0 and group_height <= _PAGE_HEIGHT else block.height
            if pages[-1] and top + required_height > _PAGE_HEIGHT:
                pages.append([])
                top = 0.0
            pages[-1].append((top, block))
            top += block.height
        top += _SYSTEM_GAP
    return pages


def _serialize_page(blocks: list[tuple[float, Canvas]]) -> str:
    view_box = f"0 0 {SYSTEM_WIDTH + 2} {_PAGE_HEIGHT + 4}"  # with room for the last bar line and for descenders
    svg = etree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg", "viewBox": view_box, "font-family": FONT_FAMILY})
    for top, block in blocks:
        block.element.set("transform", f"translate(0 {top:.2f})")
        svg.append(block.element)
    return etree.tostring(svg, encoding="unicode")
