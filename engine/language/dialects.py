"""The versions of Mercury that a graph can be written for. Every difference between them is a field of `Dialect`.

A field is named for the behaviour that it switches on. Lowering reads it, and no code compares version numbers.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, eq=False)
class Dialect:
    name: str


MERCURY_4_11 = Dialect("4.11")
