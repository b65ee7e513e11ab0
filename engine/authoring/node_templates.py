"""The nodes that a person can add from a list. Each works as it stands, on any input, and is there to be edited."""

from typing import NamedTuple


class NodeTemplate(NamedTuple):
    name: str  # of the node at which a run enters it
    title: str
    kind: str  # how a picture draws it
    about: str
    script: str
    exits: tuple[str, ...] | None = None  # the nodes from which a run goes on; by default, the one that it entered
    knowledge: tuple[str, ...] = ()  # the nodes that are looked up, and so hang from an island
    pauses: bool = False  # it needs RESUME and SUSPEND


RESUME = "create node resume\nskill=graph.resume\ntask=v1.redis.retrieve.model"
SUSPEND = "create node suspend\nskill=graph.suspend\ntask=v1.redis.persist.model\nttl=1d"
ISLAND = "create node knowledge\nskill=graph.island"

_MAP = """
create node map
skill=graph.data.mapper
mapping[]=f:defaultValue(input.body.name, text(world)) -> output.body.hello
"""
_CALCULATE = """
create node calculate
skill=graph.math
statement[]=MAPPING: f:defaultValue(input.body.net, int(100)) -> model.net
statement[]=COMPUTE: gross -> {model.net} * 1.25
statement[]=MAPPING: calculate.result.gross -> output.body.gross
"""
_DECIDE = """
create node decide
skill=graph.math
statement[]=MAPPING: f:defaultValue(input.body.amount, int(0)) -> model.amount
statement[]='''
IF: {model.amount} >= 100
THEN: large
ELSE: small
'''
create node large
skill=graph.data.mapper
mapping[]=text(large) -> output.body.size
create node small
skill=graph.data.mapper
mapping[]=text(small) -> output.body.size
connect decide to large with then
connect decide to small with then
"""
_FETCH = """
create node fetch
skill=graph.api.fetcher
dictionary[]=profile
input[]=f:defaultValue(input.body.id, int(100)) -> person_id
output[]=result.name -> output.body.name
create node profile with type Dictionary
provider=people
input[]=person_id
output[]=response.profile.name -> result.name
create node people with type Provider
url=http://127.0.0.1:${rest.server.port}/api/mdm/profile/{id}
method=GET
input[]=person_id -> path_parameter.id
"""
_PYTHON = """
create node script
skill=graph.task
task=my.script
input[]=f:defaultValue(input.body.text, text(one two three)) -> text
output[]=result.words -> output.body.words
python='''
def run(body):
    return {"words": len(body["text"].split())}
'''
"""
_TASK = """
create node call-task
skill=graph.task
task=no.op
input[]=text(open) -> state
output[]=result -> output.body.ticket
"""
_GRAPH = """
create node call-graph
skill=graph.extension
extension=starter
input[]=f:defaultValue(input.body.name, text(world)) -> name
output[]=result.greeting -> output.body.greeting
"""
_PARALLEL = """
create node fork
create node left
skill=graph.data.mapper
mapping[]=text(done) -> output.body.left
create node right
skill=graph.data.mapper
mapping[]=text(done) -> output.body.right
create node join
skill=graph.join
connect fork to left with then
connect fork to right with then
connect left to join with then
connect right to join with then
"""
_PAUSE = """
create node pause
skill=graph.data.mapper
mapping[]=text(waiting) -> output.body.stage
"""
_TABLE = """
create node look-up
skill=graph.data.mapper
mapping[]=f:defaultValue(input.body.country, text(fr)) -> model.country
mapping[]=codes.{model.country} -> output.body.code
create node codes
fr=33
ke=254
"""

TEMPLATES = {
    template.name: template
    for template in (
        NodeTemplate("map", "Map values", "mapper", "Copy and convert values, and build the answer", _MAP),
        NodeTemplate("calculate", "Calculate", "math", "Work out a number from a formula", _CALCULATE),
        NodeTemplate("decide", "Decide", "decision", "Go one way or another", _DECIDE, exits=("large", "small")),
        NodeTemplate("fetch", "Call an API", "fetcher", "Send an HTTP request", _FETCH, None, ("profile", "people")),
        NodeTemplate("script", "Python step", "python", "Shape data with a small function", _PYTHON),
        NodeTemplate("call-task", "Call a task", "task", "Use a function, a tool or a model by name", _TASK),
        NodeTemplate("call-graph", "Call a graph", "extension", "Use a deployed graph or a flow", _GRAPH),
        NodeTemplate("fork", "Fork and join", "join", "Do two things at once, then wait", _PARALLEL, exits=("join",)),
        NodeTemplate("pause", "Pause", "suspend", "Answer now, and go on at a later call", _PAUSE, pauses=True),
        NodeTemplate("look-up", "Look up", "data", "Read from a table kept in the graph", _TABLE, None, ("codes",)),
    )
}
