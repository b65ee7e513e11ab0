"""What an OpenAPI 2, 3.0 or 3.1 description says of each operation, and a value for each input.

Like the judge, this is written from the specification and imports nothing from the product.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote

Json = dict[str, Any]

METHODS = ("get", "put", "post", "delete", "options", "head", "patch")
_DEEPEST = 4
_SWAGGER_STYLES = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}
_NOT_PARAMETERS = ("accept", "content-type", "authorization")  # the specification says to ignore these headers


@dataclass
class Input:
    place: str  # path, query, header or cookie
    name: str
    schema: Json
    required: bool
    style: str  # an OpenAPI style, or "json"
    explode: bool


@dataclass
class Operation:
    method: str
    path: str
    inputs: list[Input]
    bodies: Json = field(default_factory=dict)  # media type → {schema, encoding}
    body_required: bool = False
    security: list[list[Json]] = field(default_factory=list)  # alternatives, each a list of schemes


class Reader:
    def __init__(self, document: Json) -> None:
        self.document = document
        self._serial = itertools.count(1)

    def operations(self) -> Iterator[Operation]:
        for path, item in self.document.get("paths", {}).items():
            item = self.resolved(item)
            for method in METHODS:
                if not path.startswith("x-") and method in item:
                    yield self._operation(method.upper(), path, item[method], item.get("parameters", []))

    def resolved(self, node: Any) -> Json:
        while isinstance(node, dict) and "$ref" in node:
            target = self.document
            for step in unquote(node["$ref"]).split("/")[1:]:
                step = step.replace("~1", "/").replace("~0", "~")
                target = target[int(step)] if isinstance(target, list) else target.get(step, {})
            node = target | {key: value for key, value in node.items() if key != "$ref"}
        return node if isinstance(node, dict) else {}

    def flattened(self, schema: Any, depth: int = 0) -> Json:
        """With `allOf` merged, and of several alternatives the one that is hardest to send."""
        schema = self.resolved(schema)
        if depth > 10:
            return {}
        parts = [self.flattened(part, depth + 1) for part in schema.get("allOf", [])]
        choices = [self.flattened(each, depth + 1) for each in schema.get("anyOf", []) + schema.get("oneOf", [])]
        if choices := [each for each in choices if each.get("type") != "null"]:
            parts.append(max(choices, key=lambda each: each.get("type") in ("array", "object")))
        flat: Json = {"properties": {}, "required": []}
        for part in [*parts, schema]:
            required = part.get("required") if isinstance(part.get("required"), list) else []
            merged = {
                "properties": flat["properties"] | part.get("properties", {}),
                "required": flat["required"] + required,
            }
            flat |= {key: value for key, value in part.items() if value is not None} | merged
        if isinstance(flat.get("type"), list):
            flat["type"] = next((name for name in flat["type"] if name != "null"), None)
        flat.setdefault("type", "object" if flat["properties"] else "array" if "items" in flat else None)
        return flat

    def sample(self, schema: Any, *, everything: bool, plain: bool = False, depth: int = 0) -> Any:
        """A value unlike any other. Its text is full of what a URL or a form must escape, unless `plain`."""
        schema, number = self.flattened(schema), next(self._serial)

        def inner(part: Any) -> Any:
            return self.sample(part, everything=everything, plain=plain, depth=depth + 1)

        if schema["type"] == "array":
            return [inner(schema.get("items") if depth < _DEEPEST else {}) for _ in range(2 if depth < 2 else 1)]
        if schema["type"] == "object":
            fields = {name: part for name, part in schema["properties"].items() if not self._is_read_only(part)}
            if depth >= _DEEPEST or (not schema["properties"] and schema.get("additionalProperties") is not False):
                return {f"key{number}": inner({})}
            wanted = fields if everything else [name for name in fields if name in schema["required"]]
            return {name: inner(fields[name]) for name in wanted or list(fields)[: min(depth, 1)]}
        others = {"integer": number, "number": number + 0.5, "boolean": number % 2 == 0}
        return others.get(schema["type"], f"v{number}" if plain else f'v{number} é&=+/?#%,;"')

    def _is_read_only(self, schema: Any) -> bool:
        return self.flattened(schema).get("readOnly") is True

    def _operation(self, method: str, path: str, details: Json, shared: list[Any]) -> Operation:
        listed = map(self.resolved, [*shared, *details.get("parameters", [])])
        declared = list({(each["in"], each["name"]): each for each in listed}.values())
        inputs = [
            self._input(each)
            for each in declared
            if each["in"] in ("path", "query", "cookie")
            or (each["in"] == "header" and each["name"].lower() not in _NOT_PARAMETERS)
        ]
        operation = Operation(method, path, inputs)
        if "swagger" in self.document:
            self._add_swagger_body(operation, declared, details.get("consumes") or self.document.get("consumes"))
        else:
            body = self.resolved(details.get("requestBody"))
            operation.bodies, operation.body_required = body.get("content", {}), body.get("required", False)
        schemes = self.document.get("securityDefinitions") or self.document.get("components", {}).get("securitySchemes")
        for names in details.get("security", self.document.get("security", [])):
            operation.security += [[self.resolved((schemes or {}).get(name)) for name in names]] if names else []
        return operation

    def _input(self, declared: Json) -> Input:
        place, required = declared["in"], declared.get("required", False) or declared["in"] == "path"
        usual = "simple" if place in ("path", "header") else "form"
        if "swagger" in self.document:
            written = declared.get("collectionFormat")
            style, explode = _SWAGGER_STYLES.get(written or "", usual), written == "multi"
            return Input(place, declared["name"], declared, required, style, explode)
        if content := declared.get("content"):
            return Input(
                place, declared["name"], next(iter(content.values())).get("schema", {}), required, "json", False
            )
        style = declared.get("style", usual)
        explode = declared.get("explode", style == "form")
        return Input(place, declared["name"], declared.get("schema", {}), required, style, explode)

    def _add_swagger_body(self, operation: Operation, declared: list[Json], consumes: list[str] | None) -> None:
        form = [self._input(each) for each in declared if each["in"] == "formData"]
        if form:
            schema = {
                "properties": {each.name: each.schema for each in form},
                "required": [each.name for each in form if each.required],
            }
            encoding = {each.name: {"style": each.style, "explode": each.explode} for each in form}
            has_file = any(each.schema.get("type") == "file" for each in form)
            types = ["multipart/form-data"] if has_file else [name for name in consumes or () if "form" in name]
            media = {"schema": schema, "encoding": encoding}
            operation.bodies = dict.fromkeys(types or ["application/x-www-form-urlencoded"], media)
            operation.body_required = bool(schema["required"])
        for each in declared:
            if each["in"] == "body":
                operation.bodies = {name: {"schema": each["schema"]} for name in consumes or ["application/json"]}
                operation.body_required = each.get("required", False)
