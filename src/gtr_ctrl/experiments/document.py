"""The blocks of a report, and their HTML and Markdown. All text is escaped, because it includes users' names."""

import base64
import re
from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple

_CSS = """body { font: 15px/1.5 system-ui, sans-serif; max-width: 80em; margin: 2em auto; padding: 0 1em }
table { border-collapse: collapse; margin: 1em 0 } img { max-width: 100% } figure { margin: 1em 0 }
th, td { border-bottom: 1px solid #ddd; padding: .25em .9em; text-align: left; font-variant-numeric: tabular-nums }"""
_MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$]")


class Heading(NamedTuple):
    text: str


class Paragraph(NamedTuple):
    text: str


class BulletList(NamedTuple):
    items: Sequence[str]


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


class Image(NamedTuple):
    caption: str
    file_name: str  # relative to the Markdown file; the HTML embeds `png`
    png: bytes


type Block = Heading | Paragraph | BulletList | Table | Image


def render_html(title: str, blocks: Iterable[Block]) -> str:
    head = f'<!doctype html><html lang="en"><meta charset="utf-8"><title>{escape(title)}</title><style>{_CSS}</style>'
    return "\n".join([head, f"<h1>{escape(title)}</h1>", *map(_render_html_block, blocks), "</html>"])


def render_markdown(title: str, blocks: Iterable[Block]) -> str:
    return "\n\n".join([f"# {_escape_markdown(title)}", *map(_render_markdown_block, blocks)]) + "\n"


def _render_elements(tag: str, texts: Iterable[str]) -> str:
    return "".join(f"<{tag}>{escape(text)}</{tag}>" for text in texts)


def _render_html_block(block: Block) -> str:
    match block:
        case Heading(text):
            return _render_elements("h2", [text])
        case Paragraph(text):
            return _render_elements("p", [text])
        case BulletList(items):
            return f"<ul>{_render_elements('li', items)}</ul>"
        case Table(header, rows):
            body = "".join(f"<tr>{_render_elements('td', row)}" for row in rows)
            return f"<table><tr>{_render_elements('th', header)}{body}</table>"
        case Image(caption, _, png):
            image = f'<img alt="{escape(caption)}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
            return f"<figure>{image}{_render_elements('figcaption', [caption])}</figure>"


def _escape_markdown(text: str) -> str:
    return _MARKDOWN_SYNTAX.sub(r"\\\g<0>", " ".join(text.split()))


def _render_markdown_block(block: Block) -> str:
    match block:
        case Heading(text):
            return f"## {_escape_markdown(text)}"
        case Paragraph(text):
            return _escape_markdown(text)
        case BulletList(items):
            return "\n".join(f"- {_escape_markdown(item)}" for item in items)
        case Table(header, rows):
            lines = [header, ["---"] * len(header), *rows]
            return "\n".join(f"| {' | '.join(map(_escape_markdown, cells))} |" for cells in lines)
        case Image(caption, file_name, _):
            return f"{_escape_markdown(caption)}\n\n![]({file_name})"
