"""The versions of Mercury that a graph can be written for. Every difference between them is a field of `Dialect`.

A field is named for the behaviour that it switches on. Lowering reads it, and no code compares version numbers.
Each field also says what a line means in either dialect, in words for the graph's author: see `DIFFERENCES`.
"""

from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

from engine.base.errors import Problem


class Difference(NamedTuple):
    old: str  # what happens in 4.11
    new: str  # and in 4.12


def _differs(old: str, new: str, default: object = False) -> Any:
    """A field whose default is the behaviour of 4.11."""
    return field(default=default, metadata={"difference": Difference(old, new)})


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Dialect:
    name: str

    # Statements and expressions
    typed_statements: bool = _differs(
        "CONDITION and DECIMAL are not statements, and a math node's precision is plain data",
        "CONDITION stores a boolean, and DECIMAL an exact decimal with at most the node's precision in places",
    )
    numeric_ternaries: bool = _differs(
        "a COMPUTE with a comparison stores a boolean, even if it is a ternary",
        "a COMPUTE with a ternary stores the chosen number, and fails on a boolean or on text that is no number",
    )
    strict_booleans: bool = _differs(
        "a boolean counts as 1 or 0 where a number is needed",
        "a boolean fails where a number is needed",
    )
    finite_arithmetic: bool = _differs(
        "a zero divisor, an overflow or a bad argument gives NaN or infinity",
        "a zero divisor, an overflow or a bad argument fails",
    )
    decimal_text_comparison: bool = _differs(
        "text that spells a decimal is compared as text, and fails beside a number",
        "text that spells a decimal is compared as a number",
    )
    round_half_away: bool = _differs(
        "round() takes a half upwards, so -2.5 gives -2",
        "round() takes a half away from zero, so -2.5 gives -3",
    )
    required_variables: bool = _differs(
        "a missing variable is the text null inside quotes, and is ignored in a branch that is not taken",
        "a missing variable fails, also inside quotes and in a branch that is not taken",
    )
    bare_text_in_strings: bool = _differs(
        'in a condition, text put inside "…" gains apostrophes',
        "text put inside quotes stays as it is",
    )
    checked_text_variables: bool = _differs(
        "a formula kept in a property is calculated, and text in a branch that is not taken is ignored",
        "text in a calculation must be a number, true or false, and text beside a dot must be one word",
    )
    escaped_target_backslashes: bool = _differs(
        "a backslash stays single in text that a jump target, RESET or DELAY puts in quotes",
        "a backslash is doubled in text that a jump target, RESET or DELAY puts in quotes",
    )

    # Mappings
    bare_source_variables: bool = _differs(
        "text put into a source that has one of ! < > == && || gains apostrophes",
        "text put into a source stays as it is",
    )
    no_query_variables: bool = _differs(
        "a variable can be a JSONPath, as in {$.input.body.a}",
        "a graph with a JSONPath as a variable is refused",
    )
    reserved_iteration_index: bool = _differs(
        "model.iteration_index can be written",
        "model.iteration_index is the engine's, and a graph that writes it is refused",
    )
    absent_source_keeps_target: bool = _differs(
        "a source with no value removes an output or node target, or puts null in its list slot",
        "a source with no value leaves an output or node target as it is",
    )
    call_output_clears_model: bool = _differs(
        "in a call's output[], a source with no value leaves a model target as it is",
        "in a call's output[], a source with no value removes a model target",
    )
    plugin_sets: tuple[str, ...] = _differs(  # the values of `since` in catalog/plugins.json, oldest first
        "f:eq and f:ne compare all of their arguments, and the plugins that came with 4.12 are unknown",
        "f:eq and f:ne compare two values, and take text(ignoreCase) and text(ignoreType) after them",
        default=("4.11",),
    )

    # JSONPath
    indefinite_queries_give_lists: bool = _differs(
        "a query with a wildcard, filter, slice, union or .. gives null for no match, and one match by itself",
        "a query with a wildcard, filter, slice, union or .. always gives a list",
    )
    placed_query_variables: bool = _differs(
        "a variable's text becomes part of the query, in quotes if the query has a filter",
        "a variable in a query is a name, an index, a literal or a string's content, by its place",
    )
    whole_query_arguments: bool = _differs(
        "any comma outside round brackets ends a plugin's argument",
        "a query that is a plugin's argument keeps the commas inside its brackets and quotes",
    )
    queries_checked_first: bool = _differs(
        "an invalid query matters only when it is reached, and as a Dictionary's default it is text",
        "an invalid query anywhere refuses the whole graph, and in a flow it disables its task",
    )

    # Calls
    failure_ends_node: bool = _differs(
        "after a failed call the other items and dictionaries are still called, the last failure is the node's, "
        "and a fetcher or a node with for_each still applies output[]",
        "after a failed call no later batch or dictionary is called, the first failure is the node's, "
        "and output[] is skipped",
    )
    task_headers: bool = _differs(
        "a task is given only the headers that input[] maps",
        "a task is also given the headers x-graph-id and x-node, which replace mapped ones",
    )
    item_positions: bool = _differs(
        "a graph called under for_each is not told its position, so all the items share one suspension record",
        "a graph called under for_each is told its position in x-iteration-index, and each item pauses alone",
    )
    async_children: bool = _differs(
        "async is plain data, and graph.extension always waits for its child",
        "with async=true graph.extension starts its child and does not wait, and a misplaced async refuses the graph",
    )
    progress_events: bool = _differs(
        "progress is plain data, and input[] may set the header x-return-path",
        "progress=TEXT is sent to whoever watches a deployed run, and a graph that sets x-return-path is refused",
    )
    node_servers: bool = _differs(
        "server is plain data, and the task runs where the configuration says",
        "server.url sends the node's task to that address, and a misplaced or malformed server refuses the graph",
    )
    caller_in_input: bool = _differs(
        "there is no input.cookie, input.session or input.parent_graph",
        "a call from outside has the maps input.cookie and input.session, and a child has input.parent_graph",
    )

    # Properties
    declared_schemas: bool = _differs(
        "schema on root or end is plain data",
        "schema on root is checked against every input, and a malformed one on root or end refuses the graph",
    )
    task_needs_its_skill: bool = _differs(
        "a task that no skill calls is ignored, and a graph.task with no task fails only when it is reached",
        "a task that no skill calls, or a graph.task with no task, refuses the whole graph",
    )
    empty_values_dropped: bool = _differs(
        "{}, [] and null stay inside a property, and a property that is null or an unset ${…} is refused",
        "{}, [], null and an unset ${…} are dropped from the properties, as is whatever that leaves empty",
    )

    # The console and its routes
    typed_contract: bool = _differs(
        "describe graph lists the paths that the graph mentions",
        "describe graph lists the leaves of the bodies and headers, with their types",
    )
    one_line_abort: bool = _differs(
        "a failed run prints its reason, and then the line Graph traversal aborted",
        "a failed run ends with one line: Graph traversal aborted: and the reason",
    )
    disconnect_needs_connection: bool = _differs(
        "delete connection succeeds between nodes that are not connected",
        "delete connection fails between nodes that are not connected",
    )
    unnamed_export_overwrites: bool = _differs(
        "export graph replaces a file only if the root is already named like it",
        "export graph also replaces a file if the root has no name",
    )
    absent_model_is_404: bool = _differs(
        "GET /api/graph/model answers 400 for a name that it does not know",
        "GET /api/graph/model answers 404 for a name that it does not know",
    )
    upload_names_namespace: bool = _differs(
        "the reply of POST /api/mock names the namespace only if the request did",
        "the reply of POST /api/mock always names the namespace",
    )

    # Flows
    flow_headers_in_any_case: bool = _differs(
        "an input rule finds input.header.NAME only in the case in which it is stored",
        "an input rule finds input.header.NAME in any case",
    )

    def __repr__(self) -> str:
        return f"Dialect({self.name})"


DIFFERENCES: dict[str, Difference] = {
    each.name: each.metadata["difference"] for each in fields(Dialect) if each.metadata
}

_SWITCHES: dict[str, Any] = {each.name: True for each in fields(Dialect) if each.default is False}

MERCURY_4_11 = Dialect("4.11")
MERCURY_4_12 = Dialect("4.12", plugin_sets=("4.11", "4.12"), **_SWITCHES)
DIALECTS = {dialect.name: dialect for dialect in (MERCURY_4_11, MERCURY_4_12)}


def how_to_choose(dialect: Dialect, *, in_flow: bool = False) -> str:
    if in_flow:
        return f'Add mercury = "{dialect.name}" under [compat] in minigraph.toml, after `minigraph check --upgrade`.'
    return f"Add the line mercury={dialect.name} to root."


def too_old_for(code: str, what: str, dialect: Dialect, needed: Dialect, *, in_flow: bool = False) -> Problem:
    subject = "flow" if in_flow else "graph"
    message = f"{what} came with Mercury {needed.name}, and this {subject} runs as {dialect.name}"
    return Problem(code, message, how_to_choose(needed, in_flow=in_flow))
