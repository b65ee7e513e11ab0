"""A Provider's `style[]` lines: how a list, a map or a file is written into a request. The names are OpenAPI's."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from engine.base.errors import Problem, clip
from engine.base.suggest import did_you_mean

DELIMITERS = {"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}
STYLES_OF_PLACE = {
    "query": ("form", "deepObject", *DELIMITERS, "json"),
    "path_parameter": ("simple", "label", "matrix", *DELIMITERS, "json"),
    "header": ("simple", *DELIMITERS, "json", "cookie"),
    "body": ("form", "deepObject", *DELIMITERS, "json", "file"),
}

_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)
_EXAMPLE = "Write TARGET: STYLE, as in style[]=query.tags: form, explode=false."


class Style(NamedTuple):
    name: str
    explode: bool = False  # each item of a list, or entry of a map, stands by itself
    content_type: str | None = None  # of a part of a multipart body


Styles = Mapping[str, Style]  # by target, such as `query.tags`, or by place, such as `query`


def parse_style(line: str) -> tuple[str, Style]:
    """`TARGET: STYLE`, then optionally `, explode=false` and `, type=image/png`."""
    target, _, rest = (part.strip() for part in line.rpartition(":"))
    place = target.partition(".")[0]
    if place not in STYLES_OF_PLACE:
        message = f"The style '{clip(line)}' does not name a target under {', '.join(STYLES_OF_PLACE)}"
        raise Problem("bad-request-property", message, _EXAMPLE)
    name, *options = (part.strip() for part in rest.split(","))
    if name not in (known := STYLES_OF_PLACE[place]):
        fix = did_you_mean(name, known, f"Use one of: {', '.join(known)}.")
        raise Problem("bad-request-property", f"'{clip(name)}' is not a style for {place}", fix)
    style = Style(name, explode=name == "form")
    for option in options:
        key, _, value = (part.strip() for part in option.partition("="))
        if key == "explode" and value in ("true", "false"):
            style = style._replace(explode=value == "true")
        elif key == "type" and place == "body" and _MEDIA_TYPE.fullmatch(value):
            style = style._replace(content_type=value)
        else:
            fix = "The options are explode=true or explode=false and, for a part of a body, type=MEDIA/TYPE."
            raise Problem("bad-request-property", f"A style has no option '{clip(option)}'", fix)
    return target.lower() if place == "header" else target, style


def style_of(styles: Styles, place: str, name: str) -> Style | None:
    """The target's own style, or else that of its whole place."""
    return styles.get(f"{place}.{name.lower() if place == 'header' else name}") or styles.get(place)
