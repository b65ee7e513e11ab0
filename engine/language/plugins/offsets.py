"""Parsing reads an offset or a zone and ignores it, as Mercury does. These are the words for that."""

import re
from datetime import datetime, timedelta

OFFSET_FIX = (
    "Convert it in a Python step (help python): "
    'datetime.datetime.fromisoformat(body["time"]).astimezone(datetime.timezone.utc).'
)

_OFFSET = re.compile(r"(?:UTC|GMT)?([-+−])([0-9]{2})[:\s]*([0-9]{2})")


def is_offset_of(written: str, local: datetime) -> bool:
    """Whether the offset or zone in a text is the one in which it was read, so that ignoring it did no harm."""
    if written.upper() in ("Z", "UTC", "GMT"):
        return not local.utcoffset()
    if match := _OFFSET.fullmatch(written):
        size = timedelta(hours=int(match[2]), minutes=int(match[3]))
        return local.utcoffset() == (size if match[1] == "+" else -size)
    return written == local.tzname()
