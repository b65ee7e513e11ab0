"""Finding graphs, or anything else that has a name and a description, by the words of a query."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from engine.analysis.contracts.contract import Contract

_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ENDING = re.compile(r"(?<=...)(?:ations?|ates?|ated|ating|ings?|ed|ies|es|(?<![su])s|e|y)$")
_FILLER = frozenset({"a", "an", "and", "by", "for", "from", "in", "is", "it", "of", "on", "or", "that", "the", "to"})
_WEIGHTS = (3.0, 2.0, 1.0)  # of a word in the name, the description and the details
_PREFIX_SHARE = 0.4
_SHORTEST_PREFIX = 3


def rank(query: str, entries: Iterable[tuple[str, str, Contract]]) -> list[str]:
    """The ids of all the (id, purpose, contract) that match, best first."""
    return rank_texts(query, ((name, purpose, _field_names(contract)) for name, purpose, contract in entries))


def rank_texts(query: str, entries: Iterable[tuple[str, str, str]]) -> list[str]:
    """The names of all the (name, description, details) that match, best first. A blank query matches them all."""
    documents = {entry[0]: _weighted_words(entry) for entry in entries}
    if not query.strip():
        return list(documents)
    words = _words(query)
    vocabulary = {word for document in documents.values() for word in document}
    scores: Counter[str] = Counter()
    for wanted in sorted(words - _FILLER or words):
        shares = {word: _PREFIX_SHARE for word in vocabulary if _begins(word, wanted)} | {wanted: 1.0}
        hits = {
            name: max(document[word] * shares[word] for word in found)
            for name, document in documents.items()
            if (found := shares.keys() & document.keys())
        }
        rarity = math.log(1 + len(documents) / len(hits)) if hits else 0.0
        scores.update({name: rarity * (_WEIGHTS[0] + weight) for name, weight in hits.items()})
    typed = query.strip().lower()
    matching = [name for name in documents if name in scores or typed in name.lower()]
    return sorted(matching, key=lambda name: (name.lower() != typed, -scores[name], len(documents[name]), name))


def _begins(word: str, wanted: str) -> bool:
    return len(wanted) >= _SHORTEST_PREFIX and word.startswith(wanted)


def _field_names(contract: Contract) -> str:
    return " ".join(field.path.split(".", 2)[-1] for field in (*contract.inputs, *contract.outputs))


def _weighted_words(texts: tuple[str, str, str]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for text, weight in zip(texts, _WEIGHTS, strict=True):
        for word in _words(text):
            weights.setdefault(word, weight)
    return weights


def _words(text: str) -> set[str]:
    return {_stem(word) for word in _WORD_BREAK.split(text) if word}


@lru_cache(maxsize=20_000)
def _stem(word: str) -> str:
    word = word.lower()
    stem = word if word in _FILLER else _ENDING.sub("", word)
    return stem[:-1] if len(stem) > 3 and stem[-1] == stem[-2] and stem[-1].isalpha() else stem  # shipping, ship
