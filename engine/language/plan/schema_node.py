"""Lowering the `schema` of root and end. On root it is a check before the skill, which can fail like a call."""

from dataclasses import replace
from functools import cache

from engine.base.errors import Problem, Site
from engine.base.values import Value
from engine.language.dotted_keys import nest_keys
from engine.language.model import Node
from engine.language.plan.calling import NODE_NAME
from engine.language.plan.node_plan import CallSite, Neighbours, NodePlan, Property, Role
from engine.language.schema.declaration import read_schema
from engine.language.settings import fill_settings

VALIDATOR = "graph.schema.validator"  # the built-in check, and the setting that names a task to use in its place


def has_schema(node: Node) -> bool:
    return node.key in ("root", "end") and any(key == "schema" or key.startswith("schema.") for key in node.properties)


@cache
def with_schema(role: Role, on_root: bool) -> Role:
    """The role of a node that has a schema beside whatever else it does."""

    def finish(plan: NodePlan) -> None:
        if role.finish is not None:
            role.finish(plan)
        _read(plan)
        task = plan.setting(VALIDATOR) if on_root else None
        plan.validator_calls = [CallSite("task", task)] if type(task) is str and task != VALIDATOR else []
        _add_the_check(plan)

    def link(plan: NodePlan, neighbours: Neighbours) -> None:
        if role.link is not None:
            role.link(plan, neighbours)
        _add_the_check(plan)

    if not on_root:
        return replace(role, finish=finish)
    return replace(
        role,
        properties=tuple(({"exception": Property("exception", NODE_NAME)} | role.by_key).values()),
        finish=finish,
        link=link,
        own_keys=(*role.own_keys, "target", "status", "error"),
        other_writes=(*role.other_writes, ("error",)),
    )


def _read(plan: NodePlan) -> None:
    try:
        value = _resolved(plan.properties.get("schema"), plan)
        plan.schema = None if value is None else read_schema(value)
    except Problem as problem:
        plan.schema_problem = problem.at(Site(plan.alias)).again()


def _add_the_check(plan: NodePlan) -> None:
    if plan.key == "root":
        plan.calls = list(dict.fromkeys([*plan.calls, *plan.validator_calls]))
        handler = plan.text("exception")
        plan.route = plan.route._replace(handler="" if handler == "next" else handler.lower())


def _resolved(value: Value, plan: NodePlan) -> Value:
    """As deploying leaves it: with settings filled in, and without empty maps and lists."""
    if type(value) is str and "${" in value and plan.is_as_written():
        return fill_settings(value, plan.setting) or None
    if type(value) is list:
        return [_resolved(item, plan) for item in value] or None
    if type(value) is dict:
        entries = ((key, _resolved(item, plan)) for key, item in nest_keys(value, plan.limits).items())
        return {key: item for key, item in entries if item is not None} or None
    return value
