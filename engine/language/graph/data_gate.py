"""The rules on queries, variables and precision that refuse a whole graph, in the dialects that have them.

Like the gate's other rules, they hold for any node: reached or not, and whether or not its skill acts on the line.
"""

from collections.abc import Iterator

from engine.base.errors import Problem, Site, clip
from engine.base.limits import Limits
from engine.language.dialects import Dialect
from engine.language.mappings import MAPPING_LISTS, parse_mapping_source, split_mapping
from engine.language.model import MATH, Graph, Node
from engine.language.plan.mapping_lines import split_parameter
from engine.language.precision import PRECISION, bad_precision, parse_places
from engine.language.sources import invalid_query, parse_source
from engine.language.statements import keyword_of
from engine.language.templates import no_variables, query_variable_problem


def data_problems(node: Node, dialect: Dialect, limits: Limits) -> Iterator[Problem]:
    has_precision = dialect.typed_statements and node.skill == MATH and PRECISION in node.properties
    if has_precision and parse_places(node.text(PRECISION)) is None:
        yield bad_precision(node.text(PRECISION), node.alias)
    if not (dialect.no_query_variables or dialect.queries_checked_first):
        return
    for key in (*MAPPING_LISTS, "statement"):
        for line in node.lines(key) if key in node.properties else ():
            if "$" in line and (problem := _line_problem(key, line, dialect, limits)):
                yield problem.at(Site(node.alias, line))


def default_problems(graph: Graph, dialect: Dialect, limits: Limits) -> Iterator[Problem]:
    """Invalid queries as the defaults of Dictionaries that are in use."""
    if not dialect.queries_checked_first:
        return
    users = (node for node in graph.nodes.values() if "dictionary" in node.properties)
    for name in dict.fromkeys(name.strip().lower() for node in users for name in node.lines("dictionary")):
        dictionary = graph.nodes.get(name)
        for line in dictionary.lines("input") if dictionary else ():
            if problem := default_problem(line, dialect, limits):
                yield problem.at(Site(graph.nodes[name].alias, line))


def default_problem(line: str, dialect: Dialect, limits: Limits) -> Problem | None:
    """For a Dictionary's `name:default`."""
    parameter, default = split_parameter(line)
    if not default or not (problem := invalid_query(parse_source(default, no_variables, dialect), limits)):
        return None
    problem.fix = f"For text, write {clip(parameter)}:text({clip(default)}). {problem.fix}"
    return problem


def _line_problem(key: str, line: str, dialect: Dialect, limits: Limits) -> Problem | None:
    if key == "statement":
        if keyword_of(line, dialect) != "mapping":
            return query_variable_problem(line) if dialect.no_query_variables else None
        line = line.partition(":")[2].replace("\n", " ")
    try:
        source = parse_mapping_source(split_mapping(line)[0], dialect)
    except Problem:
        return None  # a Dictionary's parameter, or a fault that fails when it is reached
    if dialect.no_query_variables and (problem := query_variable_problem(source.text)):
        return problem
    return invalid_query(source, limits) if dialect.queries_checked_first else None
