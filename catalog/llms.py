"""llms.txt: the guide and the catalog's indexes in one file, for a model that cannot call `help`."""

import re
from functools import cache

from catalog import pages
from catalog.files import articles, guide

_OPENING = """\
# minigraph-mcp

> An MCP server and command line for writing, checking, running and testing MiniGraph graphs, the language of \
Accenture Mercury's Playground. The engine runs in process.

With the server connected, call `help`, then `build`. Each name in the lists below is a `help` topic.
This file is generated from `catalog/` by `python -m catalog`.
"""


@cache
def llms_txt() -> str:
    indexes = (pages.skill_index, pages.plugin_index, pages.command_index, pages.check_index, pages.example_index)
    links = "".join(
        f"- [{_title(text)}](catalog/topics/{name}.md): `help {name}`\n" for name, text in articles().items()
    )
    sections = (guide(), *(index() for index in indexes), f"# In depth\n\n{links}")
    return "\n".join([_OPENING, *(re.sub(r"(?m)^(#+ )", r"#\1", section) for section in sections)])


def _title(article: str) -> str:
    return article.partition("\n")[0].removeprefix("# ")
