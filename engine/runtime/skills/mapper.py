"""graph.data.mapper"""

from time import perf_counter

from engine.base.errors import Problem, Site
from engine.base.limits import Limits
from engine.language.model import Graph, Node
from engine.runtime.compile.mappings import compile_mapping
from engine.runtime.program import Skill
from engine.runtime.walk import Walk


def compile_mapper(node: Node, graph: Graph, limits: Limits) -> Skill:
    if type(node.properties.get("mapping")) is not list:
        raise Problem(
            "missing-property", "A mapper needs a mapping list", "Add mapping[]=SOURCE -> TARGET, with the []."
        )
    sites = [Site(node.alias, line) for line in node.lines("mapping")]
    lines = [(compile_mapping(site.line, site, graph.nodes), site) for site in sites]

    async def run_mapper(walk: Walk) -> str:
        state, scheduler = walk.state, walk.scheduler
        for apply, site in lines:
            try:
                apply(state)
            except Problem as problem:
                raise problem.at(site) from None
            if perf_counter() > scheduler.slice_end:
                await walk.serve_others()
        return "next"

    return run_mapper
