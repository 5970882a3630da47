"""What the JSON API takes and gives. A song travels as a tab file in base64, so the server keeps nothing."""

from typing import Annotated

from pydantic import Base64Bytes, BaseModel, ConfigDict, Field

from gtr_ctrl import defaults

MAX_BARS, MAX_SONG_BARS, MAX_TAKES = 256, 1000, 8
MAX_FILE_MB = 32
MAX_WAITING = 8  # jobs, besides those that are running

_Text = Annotated[str | None, Field(max_length=2000)]
_Bars = Annotated[int | None, Field(ge=1, le=MAX_BARS)]


class _Request(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Upload(_Request):
    file: Base64Bytes = Field(description="A Guitar Pro 3 to 8 file, or DadaGP text.")


class Convert(Upload):
    to: str = Field(description="One of the formats that /api/choices lists.", max_length=20)


class Controls(_Request):
    """Each has the meaning of the command line's option of that name."""

    genre: _Text = None
    key: _Text = None
    chords: _Text = None
    density: _Text = None
    variation: _Text = None
    difficulty: _Text = None
    temperature: float | None = None
    seed: int | None = None
    takes: int = Field(1, ge=1, le=MAX_TAKES)


class _Length(Controls):
    bars: _Bars = Field(None, description=f"By default {defaults.BARS}, or the form's.")
    form: _Text = None
    loop: bool = False
    tempo: int | None = None


class Generate(_Length):
    instruments: _Text = None
    time: _Text = None
    tuning: _Text = None
    capo: int = 0
    unconstrained: bool = False


class Continue(_Length, Upload):
    pass


class AddTrack(Controls, Upload):
    instruments: str = Field(max_length=2000)


class Rewrite(Controls, Upload):
    bars: str = Field(description="Like 9-12.", max_length=30)
    tracks: list[int] | None = Field(None, description="Counted from 1.", max_length=128)


class File(BaseModel):
    file: str = Field(description="In base64.")
    suffix: str
    left_out: list[str] = Field(description="What the format could not hold.")


class Song(File):
    title: str
    bars: int
    tempo: float
    tracks: list[str]


class Take(BaseModel):
    song: Song
    seed: str = Field(description="In digits, since it may be too large for a JavaScript number.")
    genre: str | None
    key: str | None
    bars: tuple[int, int] = Field(description="The first and the last that were written.")
    tracks: list[int] = Field(description="Those that were written.")
    remarks: list[str]
    preview: str = Field(description="The first of them as text tab.")
    command: str = Field(description="The command line that makes this take.")


class Takes(BaseModel):
    takes: list[Take]


class Progress(BaseModel):
    done: int
    total: int = Field(description="In bars. It is 0 while the job waits, or if there is no such job.")


class Choices(BaseModel):
    genres: list[str]
    tunings: list[str]
    formats: dict[str, str] = Field(description="Each with its extension.")
    limits: dict[str, int]


class Problem(BaseModel):
    error: str = Field(description="One line, with the cause and the remedy.")
