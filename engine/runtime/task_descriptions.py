"""What is known of a task that a service elsewhere answers."""

from typing import Any, NamedTuple

from engine.base.errors import Problem

Schema = dict[str, Any]


class TaskDescription(NamedTuple):
    name: str
    effect: str
    purpose: str = ""
    input_schema: Schema | None = None  # the JSON Schema of its body
    output_schema: Schema | None = None
    unavailable: Problem | None = None  # why its server could not be asked about it
    exists: bool = True  # false once its server has listed its tools, and this is not among them

    @property
    def required(self) -> list[str]:
        """Another server wrote the schema, so it may have any shape."""
        names = (self.input_schema or {}).get("required")
        return [name for name in names if isinstance(name, str)] if isinstance(names, list) else []
