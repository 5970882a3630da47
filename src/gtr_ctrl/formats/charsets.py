"""Charset selection for Guitar Pro 3 to 5, whose files do not record one. `None` stands for Windows-1252."""

import codecs
from collections.abc import Collection, Iterable

from msgspec.structs import astuple

from gtr_ctrl.score import Score

# Windows-1252 with its five undefined bytes mapped to C1 controls, so that any byte string round-trips.
_DEFAULT_TABLE = "".join(bytes([byte]).decode("cp1252", "ignore") or chr(byte) for byte in range(256))
_DEFAULT_ENCODER = codecs.charmap_build(_DEFAULT_TABLE)
_SINGLE_BYTE_CHARSETS = ("cp1250", "cp1254", "cp1251", "cp1253", "cp1255")
_MULTI_BYTE_CHARSETS = ("gb18030", "big5hkscs", "cp932", "cp949")
# chardet's confidence is low for any short text. Below this value it mistakes Western titles for other charsets.
_MIN_CONFIDENCE = 0.06


def decode_text(data: bytes, charset: str | None) -> str:
    """Decode a field. Invalid bytes are escaped, because a fixed-size field may end within a multi-byte character."""
    if charset:
        return data.decode(charset, "surrogateescape")
    return codecs.charmap_decode(data, "strict", _DEFAULT_TABLE)[0]


def encode_text(text: str, charset: str | None) -> bytes:
    """The inverse of `decode_text`. Raises UnicodeEncodeError for a character that `charset` lacks."""
    if charset:
        return text.encode(charset, "surrogateescape")
    return codecs.charmap_encode(text, "strict", _DEFAULT_ENCODER)[0]


def detect_charset(fields: Collection[bytes]) -> str | None:
    """Return the charset in which to read a file's text fields.

    A charset is accepted only if writing the decoded text reproduces `fields`, so that a wrong result cannot corrupt
    a file that is saved as GP5 again.
    """
    if all(field.isascii() for field in fields):
        return None
    charset, confidence = _run_detector(fields)
    if charset == "cp1252" or confidence < _MIN_CONFIDENCE:
        return None
    try:
        texts = [field.decode(charset) for field in fields]
        output_charset = select_charset(texts)
        return charset if [encode_text(text, output_charset) for text in texts] == list(fields) else None
    except UnicodeError:
        return None


def select_charset(texts: Iterable[str]) -> str | None:
    """Return the Windows code page that contains every letter of `texts`, or else UTF-8."""
    letters = sorted({"".join(filter(str.isalpha, text)) for text in texts if not text.isascii()})
    for charset in (None, *_SINGLE_BYTE_CHARSETS):
        if _can_encode(letters, charset):
            return charset

    def get_confidence(charset: str) -> float:
        detected, confidence = _run_detector([text.encode(charset) for text in letters])
        return confidence if detected == charset else 0.0

    # The East Asian charsets overlap, so the text's language decides.
    return max(
        (name for name in _MULTI_BYTE_CHARSETS if _can_encode(letters, name)), key=get_confidence, default="utf-8"
    )


def find_suspected_charset(score: Score) -> str | None:
    """Return another charset that the text of `score` may have been in, if it was decoded as Windows-1252."""
    texts = sorted(text for text in collect_texts(score) if not text.isascii())
    if not texts or not _can_encode(texts, None):
        return None
    charset, _ = _run_detector([encode_text(text, None) for text in texts])
    return charset if any(decode_text(encode_text(text, None), charset) != text for text in texts) else None


def collect_texts(score: Score) -> set[str]:
    """Return every string of `score` that a Guitar Pro 5 file stores."""
    *credits, notice = astuple(score.credits)
    texts = {*credits, *notice, score.tempo.name, *(score.page.templates if score.page else ())}
    texts.update(text for _, text in (score.lyrics.lines if score.lyrics else ()))
    texts.update(bar.marker.label for bar in score.bars if bar.marker)
    texts.update(change.name for bar in score.bars for change in bar.tempos)
    for track in score.tracks:
        sounds = {track.mixer.sound}
        for beat in track.distinct_beats:
            if beat.text or beat.chord:
                texts.update(beat.words)
            if beat.mix and beat.mix.sound:
                sounds.add(beat.mix.sound)
        texts.update((track.name,), *((sound.effect, sound.effect_category) for sound in sounds))
    return texts


def _can_encode(texts: Iterable[str], charset: str | None) -> bool:
    try:
        encode_text("".join(texts), charset)
    except UnicodeEncodeError:
        return False
    return True


def _run_detector(fields: Iterable[bytes]) -> tuple[str, float]:
    """Return chardet's most likely charset and its confidence, from 0 to 1."""
    import chardet  # loading its models takes longer than converting a file

    candidates = ("cp1252", *_SINGLE_BYTE_CHARSETS, *_MULTI_BYTE_CHARSETS, "utf-8")
    result = chardet.detect(b"\n".join(fields), include_encodings=candidates, compat_names=False)
    return result["encoding"] or "cp1252", result["confidence"]
