"""The library's records, as the JSON API returns them."""

from typing import Any

from pydantic import BaseModel, Field


class Version(BaseModel):
    """The summary of an immutable Score."""

    id: int
    title: str
    bars: int
    tempo: float
    tracks: list[str]
    remarks: list[str] = Field(description="What the import of an opened file estimated or changed.")


class TakeDetails(BaseModel):
    """The field names are part of the library format."""

    seed: str = Field(description="In decimal digits, because it may be too large for a JavaScript number.")
    genre: str | None
    key: str | None
    bars: tuple[int, int] = Field(description="The numbers of the first and the last generated bar.")
    bar_ranges: list[tuple[int, int]] = Field([], description="`bars` without its gaps.")
    tracks: list[int] = Field(description="The numbers of the generated tracks.")
    remarks: list[str]
    preview: str = Field(description="The first generated bars with notes, as text tablature.")
    command: str = Field(description="The command line that reproduces this take, if there is one.")


class Take(TakeDetails):
    version: Version


class Batch(BaseModel):
    """The takes of one request."""

    id: int
    action: str
    options: dict[str, Any]
    original: Version | None = Field(description="The version that the takes were made from.")
    takes: list[Take]
    selected: int = Field(description="An index into `takes`.")
    created: str


class Step(BaseModel):
    """A node of a history tree: the state of a song after one action."""

    id: int
    parent: int | None
    label: str
    version: int
    batch: int | None = Field(description="The batch under review.")
    created: str


class SongSummary(BaseModel):
    id: str
    name: str
    starred: bool
    trashed: bool
    created: str
    updated: str
    step: int = Field(description="The current step, which a write names as its `base`.")
    version: Version
    batch_count: int


class SourceFile(BaseModel):
    name: str
    has_encoding_choice: bool


class Song(SongSummary):
    batch: Batch | None = Field(description="The batch under review.")
    can_undo: bool
    can_redo: bool
    source: SourceFile | None
    view: dict[str, Any] = Field(description="Settings that only the page interprets.")
    notice: str | None = Field(None, description="A message about the write that returned this state.")
