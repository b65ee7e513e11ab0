"""Building a sketched graph in a dialect, and reading what the reply says about it."""

from tests.checks.drafts import sketch

DIALECTS = ("4.11", "4.12")
URL = "url=https://shop.example/x ; method=GET"


def commands_of(dialect, links="root>end", **nodes):
    return sketch(links, root=f"purpose=Test ; mercury={dialect}", **nodes)


class Built:
    def __init__(self, tools, commands, body=None, **arguments):
        self.reply = tools.tool("build", script="\n".join(commands), bodies=[body or {}], **arguments)
        assert "runs" in self.reply, self.reply
        self.run = self.reply["runs"][0]
        self.findings = [each["code"] for each in self.reply["findings"] if each["severity"] != "hint"]
        self.warnings = [each["code"] for each in self.run["warnings"]]
        self.body = self.run["output"].get("body")


def end_with(tools, dialect, lines, body=None, **nodes):
    """Run root -> end, where `end` has these lines."""
    return Built(tools, commands_of(dialect, end=lines, **nodes), body)


def computing(expression):
    return f"COMPUTE: x -> {expression} ; MAPPING: end.result.x -> output.body"
