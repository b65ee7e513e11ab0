"""A node's skill, and the properties that its role needs or ignores."""

from collections.abc import Iterator

from engine.analysis.checks.entries import script_line
from engine.analysis.checks.facts import DICTIONARY, KEYWORDS, LISTS, PROVIDER, Facts
from engine.analysis.checks.finding import Report
from engine.base.errors import clip
from engine.base.suggest import nearest
from engine.base.text_forms import text_form
from engine.language.graph.effect_classes import EFFECTS, effect_problem
from engine.language.model import EXTENSION, FETCHER, JS, MAPPER, MATH, RESUME, SKILLS, SUSPEND, TASK
from engine.runtime.http import METHODS

_REQUIRED = {
    MAPPER: {"mapping": "mapping[]=SOURCE -> TARGET"},
    MATH: {"statement": "statement[]=COMPUTE: NAME -> EXPRESSION"},
    FETCHER: {"dictionary": "dictionary[]=NAME-OF-A-DICTIONARY-NODE"},
    TASK: {"task": "task=NAME"},
    EXTENSION: {"extension": "extension=GRAPH-ID", "input": "input[]=SOURCE -> KEY"},
    DICTIONARY: {"provider": "provider=NAME-OF-A-PROVIDER-NODE"},
    PROVIDER: {"url": "url=https://HOST/PATH", "method": "method=GET"},
}
_SKILL_KEYWORDS = frozenset({key for skill in SKILLS for key in KEYWORDS[skill]} - {"ttl"} | {"feature"})
_TELLS_SKILL = {"mapping": MAPPER, "statement": MATH, "dictionary": FETCHER, "extension": EXTENSION, "task": TASK}
_INSTEAD = {
    "exception": "Only a call can be caught. Move it to the fetcher, task or extension node, or test first with IF.",
    "feature": "Move it to the Provider node.",
    "for_each": "Only graph.math and the calling skills repeat. Use skill=graph.math with MAPPING: statements.",
}


def skill_for(facts: Facts) -> str | None:
    """The skill that the node's properties are written for."""
    return next((skill for key, skill in _TELLS_SKILL.items() if key in facts.node.properties), None)


def unknown_skill(facts: Facts) -> Iterator[Report]:
    skill = facts.node.skill
    if skill is None or facts.role in SKILLS:
        return
    line = script_line("skill", skill, listed=False)
    if facts.role == JS:
        fix = "Use graph.math, which takes the same statements, or move the code into a task and use graph.task."
        message = "graph.js is not supported, so the run fails when it gets here"
        yield Report("graph-js", facts.alias, message, fix, line, f"skill={MATH}")
        return
    endings = {known.rpartition(".")[2]: known for known in SKILLS}
    near = [endings[word] for word in nearest(skill.rpartition(".")[2], endings)]
    stores = [known for known in near if known in (SUSPEND, RESUME)]  # these have a task too
    meant = next(iter(stores), None) or skill_for(facts) or next(iter(near), None)
    fix = (
        f"Did you mean {meant}?" if meant else f"Use one of {', '.join(SKILLS)}. A function is called with graph.task."
    )
    message = f"There is no skill named '{clip(skill)}', so the run fails when it gets here"
    yield Report("unknown-skill", facts.alias, message, fix, line, meant and f"skill={meant}")


def missing_property(facts: Facts) -> Iterator[Report]:
    properties, required = facts.node.properties, _REQUIRED.get(facts.role, {})
    for key in KEYWORDS.get(facts.role, ()):
        value = properties.get(key)
        if key in LISTS and value is not None and type(value) is not list:
            text = text_form(value)
            message = f"{key} has no [], so it is one value and not a list, and counts as absent"
            line = script_line(key, text, listed=False)
            fix = f"Write {key}[]= before each entry."
            yield Report("missing-property", facts.alias, message, fix, line, script_line(key, text))
        elif key in required and not _has(facts, key):
            message = f"A {facts.role} node needs {key}{'[]' if key in LISTS else ''}, or the run fails at it"
            ready = required[key] if key == "method" and not _sends_body(facts) else None
            yield facts.report("missing-property", message, f"Add the line {required[key]}", ready)


def _has(facts: Facts, key: str) -> bool:
    if key not in LISTS:
        return bool(facts.node.text(key))
    return bool(facts.lines(key) or (key == "input" and facts.lines("for_each")))


def bad_request_line(facts: Facts) -> Iterator[Report]:
    for entry in facts.lines("url"):
        if (url := entry.text.strip()) and not url.startswith(("http://", "https://")):
            fix = "Write the whole address, as in url=https://HOST/PATH."
            if entry.written.startswith("${"):
                fix = "Set that key under [config] in minigraph.toml, or give a default: ${KEY:https://HOST}."
            yield entry.report("missing-property", "The url does not start with http:// or https://", fix)
    for entry in facts.lines("method"):
        if (method := entry.text.strip()) and method not in METHODS:
            message = f"'{clip(method)}' is not an HTTP method, so every call fails with 405"
            capitals = entry.swap(method, method.upper()) if method.upper() in METHODS else None
            yield entry.report("missing-property", message, f"Write one of {', '.join(METHODS)}.", capitals)


def bad_effect(facts: Facts) -> Iterator[Report]:
    if facts.role == PROVIDER and (problem := effect_problem(facts.node)):
        line = script_line("effect", facts.node.text("effect"), listed=False)
        meant = nearest(facts.node.text("effect"), EFFECTS)
        replacement = script_line("effect", meant[0], listed=False) if meant else None
        yield Report("bad-effect", facts.alias, problem.message, problem.fix, line, replacement)


def ignored_property(facts: Facts) -> Iterator[Report]:
    own = KEYWORDS.get(facts.role)
    if own is None:
        return
    for key, value in facts.node.properties.items():
        if key in own or key in ("skill", "purpose"):
            continue
        texts = facts.node.lines(key) or [text_form(value)]
        if key in _SKILL_KEYWORDS and facts.node.skill:
            fix, replacement = _other_skills_key(facts, key, texts[0])
        elif meant := next((word for word in own if _one_edit_apart(key.lower(), word)), None):
            fix, replacement = f"Did you mean {meant}?", script_line(meant, texts[0], meant in LISTS)
        else:
            continue
        line = script_line(key, texts[0], type(value) is list)
        message = f"{facts.role} does not read the property '{key}', so it has no effect"
        yield Report("ignored-property", facts.alias, message, fix, line, replacement if len(texts) == 1 else None)


def misspells(facts: Facts, key: str) -> bool:
    """Whether a skill node has a near miss of this keyword in its place."""
    properties = facts.node.properties
    return bool(facts.node.skill) and key not in properties and any(_one_edit_apart(k.lower(), key) for k in properties)


def _other_skills_key(facts: Facts, key: str, text: str) -> tuple[str, str | None]:
    if "->" in text and key in ("mapping", "input", "output"):
        if facts.role == MATH:
            return "Write it as statement[]=MAPPING: SOURCE -> TARGET, before any IF that jumps.", None
        if facts.role == MAPPER:
            return "A mapper has one list: write it as mapping[].", script_line("mapping", text)
        if "output" in KEYWORDS[facts.role]:
            after = text.rpartition("->")[2].strip().startswith(("output.", "model.")) and text.startswith("result")
            fix = "Write input[] for what the call is sent, and output[] for what is kept of its result."
            return fix, script_line("output", text) if after else None
    readers = " or ".join(skill for skill in SKILLS if key in KEYWORDS[skill])
    return _INSTEAD.get(key, f"Move it to a node with skill {readers}, or remove it."), None


def _sends_body(provider: Facts) -> bool:
    return any(not entry.target.startswith(("header.", "query.", "path_parameter.")) for entry in provider.mappings)


def _one_edit_apart(one: str, other: str) -> bool:
    """A letter added, dropped or changed, or two swapped; or no change at all."""
    if abs(len(one) - len(other)) > 1:
        return False
    same = next((at for at, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))
    one, other = one[same:], other[same:]
    return one[1:] in (other, other[1:]) or one == other[1:] or one[1::-1] + one[2:] == other
