"""Regular expressions from users. pydantic's run in linear time; with Python's, one pattern could stop the server."""

from collections.abc import Callable
from functools import lru_cache


@lru_cache(maxsize=256)
def linear_search(pattern: str) -> Callable[[str], bool] | None:
    """A test of whether a text holds the pattern. None if it is faulty, or has look-around or a back-reference."""
    from pydantic_core import SchemaError, SchemaValidator, core_schema

    try:
        return SchemaValidator(core_schema.str_schema(pattern=pattern)).isinstance_python
    except SchemaError:
        return None
