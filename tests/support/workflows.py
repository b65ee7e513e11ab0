"""Scripts of workflows that write to a `Shop`, which the setting shop.url names."""

from itertools import pairwise


def node(name, skill=None, *lines):
    return "\n".join([f"create node {name}", *([f"skill=graph.{skill}"] if skill else []), *lines, ""])


def write(name, *lines, path=None, method="POST"):
    """It sends the cid, and leaves its receipt in model.NAME."""
    sent = ["text(${shop.url}) -> host", f"text(/{path or name}) -> url", f"text({method}) -> method"]
    inputs = [f"input[]={line}" for line in (*sent, "model.cid -> body.cid")]
    return node(name, "task", "task=async.http.request", *inputs, *lines, f"output[]=result.receipt -> model.{name}")


def child(name, graph_id, *lines):
    return node(
        name, "extension", f"extension={graph_id}", "input[]=f:defaultValue(input.body.coins, int(0)) -> coins", *lines
    )


def mapper(name, *mappings):
    return node(name, "data.mapper", *(f"mapping[]={mapping}" for mapping in mappings))


def links(*paths):
    return "".join(f"connect {a} to {b} with then\n" for path in paths for a, b in pairwise(path.split()))


def workflow(nodes, *paths, once=False, ttl="1h", resume=()):
    """`paths` lead from resume to `done`, which answers with the model's `shown`, and to suspend."""
    frame = [
        node("root", None, "purpose=A workflow"),
        node("resume", "resume", "task=v1.redis.retrieve.model", *(["once=true"] if once else []), *resume),
        node("suspend", "suspend", "task=v1.redis.persist.model", f"ttl={ttl}"),
        mapper("done", "model.run -> output.body.run", "model.ship -> output.body.ship"),
        node("end"),
    ]
    return "".join([*frame, *nodes, links("root resume", "suspend end", "done end", *paths)])


AMOUNT = "input[]=f:defaultValue(input.body.amount, int(1)) -> body.amount"


def order(*pay_lines, method="POST", **options):
    """charge, pause, pay, ship."""
    nodes = [write("charge"), write("pay", AMOUNT, *pay_lines, method=method), write("ship")]
    return workflow(nodes, "resume charge suspend", "charge pay ship done", **options)


def piggy_bank(**options):
    count = node(
        "count",
        "math",
        "statement[]=MAPPING: f:defaultValue(model.saved, int(0)) -> model.saved",
        "statement[]=MAPPING: f:add(model.saved, input.body.coins) -> model.saved",
        "statement[]=MAPPING: model.saved -> output.body.saved",
        "statement[]='''\nIF: {model.saved} >= 1000\nTHEN: done\nELSE: suspend\n'''",
    )
    return workflow([count], "resume count", **options)


def call_of(graph_id="order", cid="A", ttl_ms=None, **body):
    headers = {"x-correlation-id": cid} | ({"x-ttl": str(ttl_ms)} if ttl_ms else {})
    return {"graph_id": graph_id, "body": body, "headers": headers}


class Desk:
    """What a test does with workflows, through the tools of one process or server."""

    def __init__(self, tools):
        self.tools, self.tool, self.ok = tools, tools.tool, tools.ok

    def deploy(self, script, graph_id="order", **options):
        self.ok("build", script=script, session=graph_id)
        return self.tool("deploy_graph", graph_id=graph_id, session=graph_id, **options)

    def start(self, script, **body):
        """Deploy it as `order`, and take the cid A to its first pause."""
        deployed = self.deploy(script)
        assert deployed["ok"], deployed
        paused = self.call(**body)
        assert paused["workflow"]["state"] == "waiting" and paused["ok"], paused

    def call(self, *arguments, **body):
        return self.tool("call_graph", **call_of(*arguments, **body))

    def row(self, graph_id="order", cid="A", **options):
        [row] = self.ok("list_workflows", graph_id=graph_id, cid=cid, **options)["workflows"]
        return row

    def steer(self, action, graph_id="order", cid="A", **options):
        return self.tool("steer_workflow", graph_id=graph_id, cid=cid, action=action, **options)
