"""Accessors for GPIF elements, shared by the reader and the writer."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any

from lxml import etree

from gtr_ctrl.formats.xml_utils import Element, add_element, strip_control_characters
from gtr_ctrl.score import Track
from gtr_ctrl.score.notes import Kept

type ElementPools = dict[str, dict[str, Element]]  # by pool name, then by id

_KEPT_PARENT_TAGS = {"Property": "Properties", "XProperty": "XProperties", "TransposeAs": "Key"}


def parse_xml(xml: str | bytes) -> Element:
    """Parse without resolving entities. CDATA sections are preserved, so that they are written back unchanged."""
    parser = etree.XMLParser(
        resolve_entities=False, strip_cdata=False, remove_blank_text=True, remove_comments=True, remove_pis=True
    )
    return etree.fromstring(xml, parser)


def serialize_kept(elements: Iterable[Element]) -> Kept:
    """Return `elements` as XML strings for a `kept` field."""
    return tuple([etree.tostring(element, encoding="unicode", with_tail=False) for element in elements])


def restore_kept(element: Element, kept: Kept) -> None:
    """Append the XML in `kept` to `element`, except for children that were already written from a field."""
    for child in map(parse_xml, kept):
        parent_tag = _KEPT_PARENT_TAGS.get(str(child.tag))
        parent = ensure_element(element, parent_tag) if parent_tag else element
        if not any(
            (sibling.get("name"), sibling.get("id")) == (child.get("name"), child.get("id"))
            for sibling in parent.iterchildren(str(child.tag))
        ):
            parent.append(child)


@cache
def _compile_xpath(expression: str) -> Callable[[Element], Any]:
    return etree.XPath(expression, regexp=False, smart_strings=False)


def find_element(element: Element, path: str) -> Element | None:
    """Return the first match of the XPath expression `path`, or None."""
    matches = find_elements(element, path)
    return matches[0] if matches else None


def find_elements(element: Element, path: str) -> list[Element]:
    """Return the matches of the XPath expression `path`. This is several times faster than `element.findall`."""
    matches: list[Element] = _compile_xpath(path)(element)
    return matches


def get_children(element: Element) -> dict[Any, Element]:
    """Return the children by tag. For a small element, this is faster than one search."""
    return {child.tag: child for child in element[:]}  # a slice is faster than lxml's iterator


def split_references(element: Element, tag: str) -> tuple[list[str], str]:
    """Return the ids in the child `tag`, and the rest of the content as XML, which many elements have in common."""
    text = get_text(element, tag)
    _, _, content = etree.tostring(element, encoding="unicode").partition(">")
    return text.split(), content.replace(f"<{tag}>{text}<", f"<{tag}><", 1)


def get_own_text(element: Element | None) -> str:
    """Return the stripped text of `element`, or "" if there is none."""
    return "" if element is None else (element.text or "").strip()


def get_text(element: Element, path: str) -> str:
    """Return the stripped text at `path`, or "" if there is none."""
    text: str = _compile_xpath(f"string({path})")(element)
    return text.strip()


def get_int(element: Element, path: str, default: int = 0) -> int:
    """Return the number at `path`, truncated to an integer."""
    return int(float(get_text(element, path) or default))


def get_properties(element: Element) -> dict[str, Element]:
    """Return the <Property> children of `element` by name."""
    return {child.get("name", ""): child for child in find_elements(element, "Properties/Property")}


def ensure_element(element: Element, path: str) -> Element:
    """Return the element at `path`, creating each level that is missing."""
    for tag in path.split("/"):
        child = element.find(tag)
        element = add_element(element, tag) if child is None else child
    return element


def set_value(element: Element, path: str, value: object) -> None:
    """Set the plain text at `path`. The items of a tuple or list are separated by spaces."""
    text = " ".join(map(str, value)) if isinstance(value, tuple | list) else str(value)
    ensure_element(element, path).text = text


def set_cdata(element: Element, path: str, text: str) -> None:
    """Set the text at `path` as CDATA, which Guitar Pro expects for user text. CDATA cannot contain "]]>"."""
    text = strip_control_characters(text)
    ensure_element(element, path).text = text if "]]>" in text else etree.CDATA(text)


def parse_enum[T](table: Mapping[str, T], value: str) -> T | None:
    """Look up `value` in `table`, ignoring case: programs other than Guitar Pro differ in it."""
    if not value or value in table:
        return table.get(value)
    return next((result for name, result in table.items() if name.lower() == value.lower()), None)


def is_true(value: str | None) -> bool:
    return (value or "").strip().lower() == "true"


def format_bool(value: bool) -> str:
    return "true" if value else "false"


def get_notation_offset(track_element: Element) -> int:
    """Return the written pitch minus the sounding pitch of a <Track>, in semitones."""
    return -12 * get_int(track_element, "Transpose/Octave") - get_int(track_element, "Transpose/Chromatic")


def get_sound_id(sound: Element) -> str:
    """Return the string by which an <Automation> refers to a <Sound>."""
    return ";".join(get_text(sound, tag) for tag in ("Path", "Name", "Role"))


def get_default_clef(track: Track) -> str:
    """Return the <Clef> value of the bars of `track` that have none in `kept`."""
    if track.drums:
        return "Neutral"
    return "F4" if track.reads_bass_clef else "G2"
