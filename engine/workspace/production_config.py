"""What production asks of minigraph.toml beyond what an author's tools do: all of it sound, and one store throughout.

A server on the wrong store finds none of its workflows, and so makes their writes again.
"""

import re

from engine.base.errors import Problem, clip
from engine.workspace.config import Config
from engine.workspace.location import CONFIG_FILE, ENV_VARIABLE

# What a mistake costs elsewhere. Production never runs on a faulty file, so there it would be untrue.
_MEANWHILE = re.compile(r" (?:Until then\b.*|The default of \S+ applies\.)$")


def faults_at_start(config: Config, env: str | None) -> list[Problem]:
    faults = _mistakes(config)
    if env is None and config.other_stores:
        names = ", ".join(clip(name) for name in config.other_stores if name is not None)
        message = f"No environment was chosen, and workflows are kept in another store under: {names}"
        fix = f"Give --env or {ENV_VARIABLE}. To use the base's {config.store_kind} store on purpose, "
        faults.append(Problem("env-needed", message, fix + "add an empty table [env.base] and give --env base."))
    return faults


def faults_of_change(running: Config, saved: Config) -> list[Problem]:
    """Why a server that runs on the one cannot take up the other."""
    if running.source.strip() and not (saved.source.strip() or saved.problems):  # as it is while an editor saves it
        return [Problem("bad-config", f"{CONFIG_FILE} is missing or empty", "Put it back.")]
    if mistakes := _mistakes(saved):
        return mistakes
    if saved.store_url != running.store_url:
        fix = "Put the url back, or let the runs under way end and start the server again."
        return [Problem("bad-config", f"{CONFIG_FILE} names another store than the server started with", fix)]
    return []


def _mistakes(config: Config) -> list[Problem]:
    found = [problem.again() for problem in config.problems]
    for problem in found:
        problem.fix = _MEANWHILE.sub("", problem.fix)
    for name in map(clip, config.store_lacks):
        fix = f"Set {name}, list it under [secrets] env, and start again."
        found.append(Problem("bad-config", f"The store's url needs ${{{name}}}, which has no value", fix))
    return found
