"""Text as editors save it."""

import codecs
import re
import unicodedata

from engine.base.errors import Problem

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # before UTF-16, whose mark it starts with
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_INVISIBLE = re.compile("[\u00a0\u2000-\u200f\u202f\u2060\u3000\ufeff]")


def decode_text(raw: bytes, name: str) -> str:
    """UTF-8 or UTF-16, with or without a byte order mark, as text with LF line ends."""
    encoding = _encoding_of(raw)
    try:
        return clean_text(raw.decode(encoding))
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise Problem(
            "bad-encoding",
            f"{name}, line {line}: byte 0x{raw[error.start]:02X} is not valid {encoding.upper()}",
            "Save the file as UTF-8.",
        ) from None


def clean_text(text: str) -> str:
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def invisible_fix(text: str) -> str | None:
    """For text that did not parse: the fix, if it holds a character that came along from a web page or a document."""
    if (found := _INVISIBLE.search(text)) is None:
        return None
    character = f"U+{ord(found[0]):04X} ({unicodedata.name(found[0]).lower()})"
    return f"It holds the invisible character {character}. Replace it with a plain space, or remove it."


def _encoding_of(raw: bytes) -> str:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    # Our formats all start with an ASCII character, so a zero byte beside it means unmarked UTF-16.
    if raw[1:2] == b"\0":
        return "utf-16-le"
    return "utf-16-be" if raw[:1] == b"\0" else "utf-8"
