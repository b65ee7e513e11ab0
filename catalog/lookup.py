"""From what someone typed after `help` to a page, or to the topics that come nearest."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, partial
from math import log

from catalog import pages
from catalog.files import articles, data, entries, guide, walkthrough
from catalog.synonyms import SYNONYMS

_LONGEST_TOPIC = 200  # difflib is quadratic
_SUGGESTIONS = 5
_WORD = re.compile(r"[a-z0-9]{3,}")
_SEPARATORS = re.compile(r"[\s._:=/`'\"()\[\]-]+")

_INDEXES = {
    "guide": guide,
    "topics": pages.topic_index,
    "commands": pages.command_index,
    "skills": pages.skill_index,
    "plugins": pages.plugin_index,
    "checks": pages.check_index,
    "examples": pages.example_index,
}


@dataclass(frozen=True, slots=True)
class _Topic:
    name: str
    render: Callable[[pages.AsScript], str]
    aliases: tuple[str, ...] = ()
    prose: Callable[[], str] = str  # what a search by words reads


def topic_text(topic: str, as_script: pages.AsScript) -> str | None:
    """The page as Markdown, or None. `as_script` renders a graph file as a build script."""
    found = _by_spelling().get(_spelling(topic) or "guide")
    return found.render(as_script) if found else None


def topics() -> list[str]:
    """One name for each page."""
    return [topic.name for topic in _topics()]


def nearest_topics(topic: str) -> list[str]:
    """Topics spelt like `topic`, then those named by one of its words, then those whose text has its words."""
    spelling, known = _spelling(topic[:_LONGEST_TOPIC]), _by_spelling()
    alike = get_close_matches(spelling, known, n=3, cutoff=0.72)
    words = _WORD.findall(spelling)
    named = [known[name].name for name in (*alike, *words) if name in known and name not in ("and", "not")]
    return list(dict.fromkeys([*named, *_mentioning(words)]))[:_SUGGESTIONS]


def _mentioning(words: list[str]) -> list[str]:
    """Best first: a word counts for more the fewer pages have it, and the more often this page does."""
    scores: dict[str, float] = {}
    for word in dict.fromkeys(words):
        having = {name: counts[word] for name, counts in _word_counts().items() if word in counts}
        for name, count in having.items():
            scores[name] = scores.get(name, 0) + log(len(_topics()) / len(having)) * (1 + log(count))
    return sorted(scores, key=lambda name: -scores[name])


def _spelling(topic: str) -> str:
    """Case and punctuation do not tell topics apart: `graph.math`, `Graph-Math` and `graph math` are one."""
    return _SEPARATORS.sub(" ", topic.lower()).strip()


@cache
def _word_counts() -> dict[str, Counter[str]]:
    return {topic.name: Counter(_WORD.findall(topic.prose().lower())) for topic in _topics()}


@cache
def _by_spelling() -> dict[str, _Topic]:
    """A topic's own name beats any alias, and an alias beats a synonym."""
    known = {_spelling(topic.name): topic for topic in _topics()}
    for topic in _topics():
        for alias in topic.aliases:
            known.setdefault(_spelling(alias), topic)
    for name, synonyms in SYNONYMS.items():
        for synonym in synonyms.split(", "):
            known.setdefault(_spelling(synonym), known[_spelling(name)])
    return known


@cache
def _topics() -> tuple[_Topic, ...]:
    indexes = (_Topic(name, partial(_without_script, page)) for name, page in _INDEXES.items())
    return (*indexes, *_reference_topics(), *_example_topics())


def _reference_topics() -> Iterator[_Topic]:
    for name, text in articles().items():
        yield _searchable(name, partial(str, text))
    codes = {check["code"]: check for check in (*data("checks")["warnings"], *entries("checks"))}
    for skill in entries("skills"):
        short = skill["name"].removeprefix("graph.")
        namesake = codes.pop(skill["name"].replace(".", "-"), None)  # graph-js is a skill's topic and a check's code
        yield _searchable(skill["name"], partial(pages.skill_page, skill, namesake), short, short.rpartition(".")[2])
    for command in entries("commands"):
        tools = (tool for tool in command["tools"] if tool.startswith(command["name"]))
        yield _searchable(command["name"], partial(pages.command_page, command), *command["aliases"], *tools)
    for plugin in entries("plugins"):
        yield _searchable(f"f:{plugin['name']}", partial(pages.plugin_page, plugin), plugin["name"])
    for code, check in codes.items():
        page = partial(pages.check_page, check)
        yield _Topic(code, partial(_without_script, page), prose=partial(str, check["summary"]))


def _example_topics() -> Iterator[_Topic]:
    for number, example in enumerate(entries("examples"), 1):
        name = example["id"]
        aliases = (f"tutorial {number}", f"example {number}", name.removeprefix("example-"))
        yield _Topic(name, partial(pages.example_page, example), aliases, partial(walkthrough, name))


def _searchable(name: str, page: Callable[[], str], *aliases: str) -> _Topic:
    return _Topic(name, partial(_without_script, page), aliases, page)


def _without_script(page: Callable[[], str], _: pages.AsScript) -> str:
    return page()
