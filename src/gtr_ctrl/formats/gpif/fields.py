"""Uniform access to the children, properties and XProperties of a <Beat> or a <Note>."""

from collections.abc import Mapping

from gtr_ctrl.formats.gpif.elements import find_element, get_children, parse_enum, serialize_kept
from gtr_ctrl.formats.xml_utils import Element
from gtr_ctrl.score.notes import Kept

_FLAG_PROPERTIES = {"Muted", "PalmMuted", "HopoOrigin", "Slapped", "Popped"}  # set only if they contain <Enable>


class ElementFields:
    """`elements` is keyed by tag, property name or XProperty id. `kept_names` are the keys to preserve as XML."""

    def __init__(self, element: Element, known_names: set[str]) -> None:
        """`known_names` are read into the Score's fields, or derived from them. All others are kept."""
        elements = get_children(element)
        for child in elements["Properties"][:] if "Properties" in elements else ():
            elements[child.get("name", "")] = child
        for child in elements["XProperties"][:] if "XProperties" in elements else ():
            elements[child.get("id")] = child
        for name in _FLAG_PROPERTIES.intersection(elements):
            if find_element(elements[name], "Enable") is None:
                del elements[name]
        self.elements = elements
        self.kept_names = self.elements.keys() - known_names

    def get_value(self, name: str) -> str:
        """Return the text of an element or of a property's child, or "" if there is none."""
        if (element := self.elements.get(name)) is None:
            return ""
        return ((element[0] if len(element) else element).text or "").strip()

    def parse_enum[T](self, name: str, table: Mapping[str, T]) -> T | None:
        """Look up a value in `table`. An unknown value is kept as XML, so that it is written back or reported."""
        if name not in self.elements:
            return None
        value = self.get_value(name)
        if (result := parse_enum(table, value)) is None and value.lower() not in ("", "none", "noharmonic"):
            self.kept_names.add(name)
        return result

    def serialize_kept(self) -> Kept:
        if not self.kept_names:
            return ()
        return serialize_kept(element for name, element in self.elements.items() if name in self.kept_names)
