"""Small graphs that many tests need."""

GREETER = """
create node root
name=greeter
purpose=Greet the caller
create node end
skill=graph.data.mapper
mapping[]=f:concat(text(Hello ), input.body.name) -> output.body.greeting
connect root to end with done
"""


def through(*lines):
    """root -> work -> end, where `work` has these property lines."""
    ends = "create node root\npurpose=Test\ncreate node end\ncreate node work\n"
    return ends + "\n".join(lines) + "\nconnect root to work with then\nconnect work to end with then\n"


def mapper(*mappings):
    return through("skill=graph.data.mapper", *(f"mapping[]={mapping}" for mapping in mappings))


def task(name, *lines):
    return through(
        "skill=graph.task", f"task={name}", "input[]=input.body -> *", "output[]=result -> output.body", *lines
    )


def fetcher(url, method="GET", *lines):
    return (
        f"create node service\nurl={url}\nmethod={method}\n"
        "create node item\nprovider=service\noutput[]=response -> result.all\n"
    ) + through("skill=graph.api.fetcher", "dictionary[]=item", "output[]=result.all -> output.body", *lines)


def write_workspace(root, config="", tasks=""):
    (root / "minigraph.toml").write_text(config, encoding="utf-8")
    if tasks:
        (root / "tasks.py").write_text(tasks, encoding="utf-8")
