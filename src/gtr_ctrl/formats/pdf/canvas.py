"""Drawing primitives on an SVG group. Coordinates are in points, and y increases downwards."""

from lxml import etree

from gtr_ctrl.formats.xml_utils import Element, add_element

FONT_FAMILY = "Libertinus Serif"  # embedded in Typst, which takes missing glyphs from the system's fonts
_MEAN_CHARACTER_WIDTH = 0.52  # as a fraction of the font size


def estimate_text_width(text: str, size: float) -> float:
    return len(text) * size * _MEAN_CHARACTER_WIDTH


class Canvas:
    """A block of the page. `height` is how much of it is used."""

    def __init__(self) -> None:
        self.element: Element = etree.Element("g")
        self.height = 0.0

    def draw_line(self, x1: float, y1: float, x2: float, y2: float, width: float = 0.6, color: str = "black") -> None:
        self.draw_polyline([(x1, y1), (x2, y2)], width, color)

    def draw_polyline(self, points: list[tuple[float, float]], width: float = 0.6, color: str = "black") -> None:
        coordinates = " ".join(f"{x:.2f},{y:.2f}" for x, y in points)
        add_element(self.element, "polyline", points=coordinates, fill="none", stroke=color, stroke_width=width)

    def draw_dot(self, x: float, y: float, radius: float = 0.9, fill: str = "black") -> None:
        position = {"cx": f"{x:.2f}", "cy": f"{y:.2f}"}
        add_element(self.element, "circle", r=radius, fill=fill, stroke="black", stroke_width=0.5, **position)

    def draw_text(self, x: float, baseline: float, text: str, size: float, anchor: str = "start") -> None:
        position = {"x": f"{x:.2f}", "y": f"{baseline:.2f}"}
        add_element(self.element, "text", text, font_size=f"{size:.2f}", text_anchor=anchor, **position)

    def draw_captions(self, captions: list[tuple[float, str]], size: float, max_x: float) -> None:
        """Append each (x, text), on the first line where it overlaps no earlier text, and increase `height`."""
        line_ends: list[float] = []
        for x, text in captions:
            if not text:
                continue
            text_size = min(size, size * max_x / estimate_text_width(text, size))
            width = estimate_text_width(text, text_size)
            start = min(x, max_x - width)
            line_index = next((index for index, end in enumerate(line_ends) if end < start), len(line_ends))
            line_ends[line_index : line_index + 1] = [start + width]
            self.draw_text(start, self.height + (line_index + 1) * (size + 1), text, text_size)
        self.height += len(line_ends) * (size + 1)
