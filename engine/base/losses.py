"""What JSON loses on its way into the engine. A run keeps this, so that its warnings can be exact."""

from typing import Any

_MOST_SHAPES = 1_000
_MOST_WHOLES = 100


class Losses:
    __slots__ = ("_nulls", "wholes")

    def __init__(self) -> None:
        # A map is known by the keys that it kept, because those stay the same when it is copied.
        self._nulls: dict[tuple[str, ...], set[str]] = {}
        self.wholes: list[int] = []  # past 64 bits, and changed by becoming doubles

    def __bool__(self) -> bool:
        return bool(self._nulls or self.wholes)

    def to_json(self) -> dict[str, Any]:
        """The wholes are text, which no reader of JSON rounds."""
        nulls = [{"kept": list(shape), "null": sorted(keys)} for shape, keys in self._nulls.items()]
        return {"nulls": nulls, "wholes": list(map(hex, self.wholes))}

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> "Losses":
        losses = cls()
        losses._nulls = {tuple(each["kept"]): set(each["null"]) for each in saved["nulls"]}
        losses.wholes = [int(text, 16) for text in saved["wholes"]]
        return losses

    def note_nulls(self, given: dict[str, Any], kept: dict[str, Any]) -> None:
        self._note(tuple(kept), given.keys() - kept.keys())

    def note_whole(self, whole: int, double: float) -> None:
        if double != whole and len(self.wholes) < _MOST_WHOLES:
            self.wholes.append(whole)

    def add_nulls_of(self, other: "Losses") -> None:
        for shape, keys in other._nulls.items():
            self._note(shape, set(keys))

    def was_null(self, entries: dict[str, Any], key: str) -> bool:
        """Whether a map like this one came with a null under that key."""
        return bool(self._nulls) and key in self._nulls.get(tuple(sorted(entries)), ())

    def nulls_of(self, entries: dict[str, Any]) -> list[str]:
        """The keys under which a map like this one came with a null."""
        return sorted(self._nulls.get(tuple(sorted(entries)), ())) if self._nulls else []

    def _note(self, shape: tuple[str, ...], keys: set[str]) -> None:
        if shape in self._nulls:
            self._nulls[shape] |= keys
        elif len(self._nulls) < _MOST_SHAPES:
            self._nulls[shape] = keys
