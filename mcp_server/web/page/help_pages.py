"""The page's help: a manual for people, and behind it the reference that agents read."""

from functools import cache
from pathlib import Path

import catalog
from engine.authoring.surface.sessions import help_text
from engine.authoring.surface.values import Problem
from mcp_server.web.page.advice import for_page

_MOST_FOUND = 30


@cache
def manual() -> dict[str, str]:
    """Its pages, by title."""
    pages = f"\n{Path(__file__).with_name('manual.md').read_text(encoding='utf-8')}".split("\n# ")[1:]
    return {page.partition("\n")[0]: f"# {page}" for page in pages}


def help_markdown(topic: str) -> str:
    return manual().get(topic) or for_page(help_text(topic))


def search_help(text: str) -> list[dict[str, str]]:
    """Pages with all the words in their title, the topic of that name, pages with the words, then near topics."""
    words = text.lower().split()
    tutorials = {each["id"]: each["title"] for each in catalog.data("examples")["examples"]}
    titles = {title: title for title in manual()} | tutorials

    def has_words(prose: str) -> bool:
        return all(word in prose.lower() for word in words)

    found = [
        *(topic for topic, title in titles.items() if has_words(title)),
        *_topic_named(text),
        *(title for title, page in manual().items() if has_words(page)),
        *(topic for topic in catalog.topics() if topic not in titles and has_words(_title_of(topic))),
        *catalog.nearest_topics(text),
    ]
    best = list(dict.fromkeys(found))[:_MOST_FOUND]
    return [{"topic": topic, "title": titles.get(topic) or _title_of(topic)} for topic in best]


def _topic_named(text: str) -> list[str]:
    """The catalog knows aliases and synonyms, but gives only the page."""
    try:
        heading = help_text(text).partition("\n")[0].lstrip("# ")
    except Problem:
        return []
    return [topic for topic in catalog.topics() if _title_of(topic) == heading][:1]


@cache
def _title_of(topic: str) -> str:
    return help_text(topic).partition("\n")[0].lstrip("# ")
