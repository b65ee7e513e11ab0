"""Small immutable classes that are made in great numbers, such as the parts of a parsed line."""

from dataclasses import dataclass, field, fields
from typing import Any, TypeVar, dataclass_transform

Record = TypeVar("Record")


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(cls: type[Record]) -> type[Record]:
    """A frozen dataclass with slots, except that mypy refuses an assignment to a field, and Python does not.

    A frozen dataclass sets each field through a function call, and compiles six methods when it is defined.
    This sets them directly and compiles one, which shortens both a large check and every start of the process.
    """
    # Given no docstring, dataclass would work one out from the signature, which is slow too.
    shared = {"__eq__": _equals, "__hash__": _hash, "__repr__": _repr, "__doc__": cls.__doc__ or cls.__name__}
    for name, member in shared.items():
        setattr(cls, name, member)
    return dataclass(slots=True, eq=False, repr=False)(cls)


def _compared(instance: Any) -> tuple[object, ...]:
    return tuple([getattr(instance, each.name) for each in fields(instance) if each.compare])


def _equals(instance: object, other: object) -> bool:
    return _compared(instance) == _compared(other) if type(instance) is type(other) else NotImplemented


def _hash(instance: object) -> int:
    return hash(_compared(instance))


def _repr(instance: Any) -> str:
    shown = (f"{each.name}={getattr(instance, each.name)!r}" for each in fields(instance) if each.repr)
    return f"{type(instance).__qualname__}({', '.join(shown)})"
