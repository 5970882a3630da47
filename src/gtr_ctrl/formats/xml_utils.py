"""Construction of XML elements from arbitrary user text. lxml escapes markup, but rejects control characters."""

import re

from lxml import etree

Element = etree._Element
_INVALID_XML_CHARACTER = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def strip_control_characters(text: str) -> str:
    """Return `text` without the characters that XML 1.0 does not allow."""
    return _INVALID_XML_CHARACTER.sub("", text)


def add_element(parent: Element, path: str, text: object = None, /, **attributes: object) -> Element:
    """Append a new element, or a chain such as "a/b", and return the last. In attribute names, "_" means "-"."""
    for tag in path.split("/"):
        parent = etree.SubElement(parent, tag)
    for name, value in attributes.items():
        parent.set(name.replace("_", "-"), strip_control_characters(str(value)))
    if text is not None:
        parent.text = strip_control_characters(text) if isinstance(text, str) else str(text)
    return parent
