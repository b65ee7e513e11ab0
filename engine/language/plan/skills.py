"""Each skill, declared once: the properties that it acts on, and how it is lowered."""

from engine.language import model
from engine.language.plan import calling, http_lines, mapping_lines, statement_lines
from engine.language.plan.node_plan import DICTIONARY, PROVIDER, Form, Property, Role
from engine.language.precision import PRECISION

TEXT = Form("text")

_FOR_EACH = Property("for_each", mapping_lines.ITEM, listed=True)
_HANDLER = Property("exception", calling.NODE_NAME)
_TTL = Property("ttl", TEXT)
_STORE_TASK = Property("task", TEXT)  # the gate requires it, as it does the ttl of suspend

_CALL_KEYS = ("target", "status", "header", "error")
_FAILURE_WRITES = (("error",), ("output",))  # for the handler; and without one, for the caller


def _call_properties(input_form: Form, required_input: str = "") -> tuple[Property, ...]:
    return (
        _FOR_EACH,
        Property("input", input_form, listed=True, required=required_input),
        Property("output", mapping_lines.CALL_OUTPUT, listed=True),
        Property("concurrency", TEXT),
        Property("settle", TEXT, ours=True),
        _HANDLER,
        _TTL,
    )


_SKILLS = (
    Role(
        model.MAPPER,
        "mapper",
        (Property("mapping", mapping_lines.MAPPING, listed=True, required="mapping[]=SOURCE -> TARGET"),),
    ),
    Role(
        model.MATH,
        "math",
        (
            _FOR_EACH,
            Property(
                "statement", statement_lines.STATEMENT, listed=True, required="statement[]=COMPUTE: NAME -> EXPRESSION"
            ),
            Property(PRECISION, TEXT, needs="typed_statements"),
        ),
        finish=statement_lines.finish_statements,
        link=statement_lines.expand_executes,
        decides=True,
        own_keys=("decision", "delay"),
    ),
    Role(
        model.FETCHER,
        "fetcher",
        (
            Property("dictionary", calling.NODE_NAME, listed=True, required="dictionary[]=NAME-OF-A-DICTIONARY-NODE"),
            *_call_properties(mapping_lines.CALL_INPUT),
        ),
        finish=calling.finish_fetcher,
        link=calling.link_dictionaries,
        own_keys=_CALL_KEYS,
        answer_keys=("result", "response"),
        other_writes=(*_FAILURE_WRITES, ("cache",)),
    ),
    Role(
        model.TASK,
        "task",
        (Property("task", TEXT, required="task=NAME"), *_call_properties(mapping_lines.TASK_INPUT)),
        finish=calling.finish_task,
        own_keys=_CALL_KEYS,
        answer_keys=("result",),
        other_writes=_FAILURE_WRITES,
    ),
    Role(
        model.EXTENSION,
        "extension",
        (
            Property("extension", TEXT, required="extension=GRAPH-ID"),
            Property("async", TEXT, needs="async_children"),
            *_call_properties(mapping_lines.CALL_INPUT, required_input="input[]=SOURCE -> KEY"),
        ),
        finish=calling.finish_extension,
        own_keys=_CALL_KEYS,
        answer_keys=("result",),
        other_writes=_FAILURE_WRITES,
    ),
    Role(model.JOIN, "join", passage="join"),
    Role(model.ISLAND, "island", passage="island"),
    Role(
        model.SUSPEND,
        "suspend",
        (_STORE_TASK, _HANDLER, _TTL),
        finish=calling.finish_store_call,
        own_keys=_CALL_KEYS,
        answer_keys=("result",),
        other_writes=_FAILURE_WRITES,
    ),
    Role(
        model.RESUME,
        "resume",
        (_STORE_TASK, _HANDLER, Property("once", TEXT, ours=True)),
        finish=calling.finish_store_call,
        own_keys=_CALL_KEYS,
        answer_keys=("result",),
        other_writes=(*_FAILURE_WRITES, ("model",)),
    ),
)

_FETCHER_PARTS = (
    Role(
        DICTIONARY,
        "dictionary",
        (
            Property("provider", calling.NODE_NAME, required="provider=NAME-OF-A-PROVIDER-NODE"),
            Property("input", mapping_lines.PARAMETER, listed=True),
            Property("output", mapping_lines.DICTIONARY_OUTPUT, listed=True),
            Property("optional", TEXT, listed=True, ours=True),
            Property("response_status", http_lines.RESPONSE_STATUS, ours=True),
            Property("response_header", http_lines.RESPONSE_HEADER, listed=True, ours=True),
        ),
    ),
    Role(
        PROVIDER,
        "provider",
        (
            Property("url", TEXT, required="url=https://HOST/PATH"),
            Property("method", TEXT, required="method=GET"),
            Property("input", mapping_lines.PROVIDER_INPUT, listed=True),
            Property("feature", TEXT, listed=True),
            Property("effect", TEXT, ours=True),
            Property("style", http_lines.STYLE, listed=True, ours=True),
            Property("clear", http_lines.CLEARED, listed=True, ours=True),
            Property("send_body", http_lines.FLAG, ours=True),
            Property("follow_redirects", http_lines.FLAG, ours=True),
            # call_policy.py reads these five, since what they mean depends on the rest of the graph.
            *(Property(key, TEXT, ours=True) for key in ("pages", "items", "retries", "rate", "cache")),
            Property("optional", TEXT, listed=True, ours=True),
        ),
    ),
)

SKILLS = {skill.name: skill for skill in _SKILLS}
ROLES = SKILLS | {role.name: role for role in _FETCHER_PARTS}
NO_ROLE = Role("", "plain")
UNKNOWN_SKILL = Role("unknown", "unknown")

# Those that send a request built by input[]. The two that pause a workflow make calls too, but only to its store.
CALLING_SKILLS = tuple(name for name, skill in SKILLS.items() if "input" in skill.by_key)


def role_of(skill: str | None) -> Role:
    return NO_ROLE if skill is None else SKILLS.get(skill, UNKNOWN_SKILL)
