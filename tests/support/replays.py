"""Capturing and replaying through the command line, in this process."""

import json

from click.testing import CliRunner

from mcp_server.cli import main


class Desk:
    """A workspace with one script, `graph.txt`, and one capture, `run.json`."""

    def __init__(self, root):
        self.root = root
        self.script, self.file = root / "graph.txt", root / "run.json"

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def edit(self, old, new, name="graph.txt"):
        text = (self.root / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new))

    def cli(self, *arguments):
        return CliRunner().invoke(main, ["--workspace", str(self.root), *map(str, arguments)], catch_exceptions=False)

    def report(self, *arguments):
        result = self.cli(*arguments, "--json")
        return json.loads(result.stdout) | {"exit": result.exit_code}

    def capture(self, script, body=None, *options):
        self.write("graph.txt", script)
        return self.capture_graph(self.script, body, *options)

    def capture_graph(self, graph, body=None, *options):
        return self.report("run", graph, "--body", json.dumps(body or {}), "--capture", self.file, *options)

    def replay(self, *options):
        return self.report("replay", self.file, *options)

    def divergence(self, *options):
        report = self.replay(*options)
        assert (report["exit"], report.get("code")) == (1, "diverged"), report
        return report["divergence"]

    def saved(self):
        return json.loads(self.file.read_text(encoding="utf-8"))

    def save_signed(self, data):
        from engine.runs.replay.capture import checksum

        data = {key: value for key, value in data.items() if key != "sha256"}
        self.write("run.json", json.dumps(data | {"sha256": checksum(data)}))


def node(name, skill, *lines):
    return "\n".join([f"create node {name}", *([f"skill=graph.{skill}"] if skill else []), *lines, ""])


def mapper(name, *mappings):
    return node(name, "data.mapper", *(f"mapping[]={line}" for line in mappings))


def http(name, host, path, *lines):
    """A node that calls `host`; `path` is a mapping's source."""
    inputs = f"input[]=text({host}) -> host", f"input[]={path} -> url"
    return node(name, "task", "task=async.http.request", *inputs, *lines)


def links(*chains):
    """Each chain is names with spaces between them."""
    pairs = [pair for chain in chains for pair in zip(chain.split(), chain.split()[1:], strict=False)]
    return "".join(f"connect {source} to {target} with then\n" for source, target in pairs)
