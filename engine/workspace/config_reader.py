"""Reading minigraph.toml. A bad entry disables only itself.

The exception is doubt about the network, the store or the environment, which closes them.
"""

from __future__ import annotations

import re
import tomllib
from collections.abc import Iterable
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from engine.base.errors import Problem, clip
from engine.base.limits import Limits
from engine.base.text_files import decode_text, invisible_fix
from engine.language.dialects import DIALECTS, MERCURY_4_11, Dialect
from engine.workspace.auth_tables import AuthTable, read_auth_table
from engine.workspace.config import Config
from engine.workspace.config_tables.document import Document, Table, shown
from engine.workspace.config_tables.environments import laid_over, may_be_incomplete, take_environments
from engine.workspace.config_tables.functions import read_features, read_tasks
from engine.workspace.config_tables.network import read_network
from engine.workspace.config_tables.store import read_store_url, unset_in_store_url, written_store_url
from engine.workspace.config_tables.values import read_values
from engine.workspace.doubtful_secrets import variables_named_in
from engine.workspace.folders import PASSING, may_pass
from engine.workspace.location import CONFIG_FILE, ENV_VARIABLE
from engine.workspace.owner_values import is_credential
from engine.workspace.toml_lines import KeyLines

if TYPE_CHECKING:
    from engine.workspace.schedules import Schedule

_UNKNOWN_ENV = "unknown-env"
_WHILE_CLOSED = (
    " Until then no host is allowed, writes are denied and workflows cannot suspend or resume."
    " Python steps are off too."
)
_DEEPEST_NESTING = 200  # values are walked recursively, within Python's stack


def load_config(root: Path, env: str | None = None) -> Config:
    """With `[env.NAME]` laid over it. Never raises: whatever is wrong is in `problems`."""
    try:
        raw = (root / CONFIG_FILE).read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        if not (root / CONFIG_FILE).is_symlink():
            return Config() if env is None else _without_environment(env, ())
        return _closed(f"{CONFIG_FILE} is a link to a file that is missing", "Mend or remove the link.")
    except OSError as error:
        message = f"{CONFIG_FILE} cannot be read: {error.strerror}"
        if may_pass(error):
            return _closed(message, "Try again.", status=PASSING)
        return _closed(message, "Make it a readable file.")
    return config_from(root, raw, env)


def config_from(root: Path, raw: bytes, env: str | None) -> Config:
    config = replace(_parsed(root, raw, env), source=raw)
    if config.secrets_in_doubt:
        text = raw.replace(b"\0", b"").decode("ascii", "replace")  # the names can be made out in any encoding
        return replace(config, doubtful_secrets=variables_named_in(text))
    return config


def require_known_environment(config: Config) -> None:
    """For the start of a process. One that is already running goes on, closed, if its environment disappears."""
    for problem in config.problems:
        if problem.code == _UNKNOWN_ENV:
            raise Problem(problem.code, problem.message, problem.fix.removesuffix(_WHILE_CLOSED))


def _parsed(root: Path, raw: bytes, env: str | None) -> Config:
    try:
        text = decode_text(raw, CONFIG_FILE)
        return _in_environment(root, tomllib.loads(text), KeyLines(text), env)
    except Problem as problem:
        return _closed(problem.message, problem.fix)
    except RecursionError:
        return _closed(f"{CONFIG_FILE} is nested too deeply", "Flatten it.")
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        number = int(place[1]) if place else text.rstrip().count("\n") + 1
        reason = str(error).partition(" (at ")[0]
        fix = invisible_fix("".join(text.split("\n")[number - 1 : number]))
        fix = fix or "Mend the TOML: text needs quotes, and a Windows path single quotes."
        return _closed(f"{CONFIG_FILE}, line {number}: {reason}", fix, line_number=number)


def _in_environment(root: Path, tables: Table, lines: KeyLines, env: str | None) -> Config:
    """Every environment is read, so that a mistake in one shows before it is deployed."""
    whole = Document(tables, lines)
    overlays = take_environments(whole)
    if env is not None and env not in overlays:
        return _without_environment(env, overlays)
    documents: dict[str | None, Document] = {None: Document(tables, lines, in_use=env is None)}
    for name, overlay in overlays.items():
        documents[name] = Document(laid_over(tables, overlay), lines, name, in_use=name == env)
    configs = {name: _read(root, document) for name, document in documents.items()}
    elsewhere = [problem for name, each in documents.items() if name != env for problem in each.problems_in_env]
    found = whole.problems + documents[env].problems + elsewhere
    problems = tuple(sorted(found, key=lambda problem: problem.details["line_number"]))
    if env is not None and may_be_incomplete(env, overlays[env], tables):
        closed = _closed(f"{CONFIG_FILE} has a faulty table that may belong to [env.{env}]", "Mend its header.")
        return replace(closed, problems=problems + closed.problems)
    config, listed = configs[env], {name for each in configs.values() for name in each.secret_names}
    secret = {name: text for name, text in config.variables.items() if name in listed or is_credential(name, text)}
    in_doubt = config.secrets_in_doubt or "secrets" in whole.doubted
    store = written_store_url(documents[env])
    others = tuple(name for name, document in documents.items() if written_store_url(document) != store)
    return replace(config, problems=problems, secret_variables=secret, secrets_in_doubt=in_doubt, other_stores=others)


def _without_environment(env: str, known: Iterable[str]) -> Config:
    names = ", ".join(map(clip, known))
    choice = f"Give --env or {ENV_VARIABLE} one of: {names}." if names else f"Leave out --env and {ENV_VARIABLE}."
    fix = f"{choice} Or add tables such as [env.{clip(env)}.config]."
    return _closed(f"{CONFIG_FILE} has no [env.{clip(env)}]", fix, code=_UNKNOWN_ENV)


def _closed(message: str, fix: str, code: str = "bad-config", **details: Any) -> Config:
    problem = Problem(code, message, fix + _WHILE_CLOSED, file=CONFIG_FILE, **details)
    return Config(
        allowed_hosts=(),
        writes="deny",
        store_in_doubt=True,
        secrets_in_doubt=True,
        python_steps=False,
        problems=(problem,),
    )


def _read(root: Path, document: Document) -> Config:
    """The mistakes are left in `document.problems`."""
    document.check_top_level()
    limits = _limits(document)
    secret_names = document.texts("secrets.env", document.table("secrets", ["env"]).get("env", []))
    store_url = read_store_url(document, secret_names)
    compat = document.table("compat", ["mercury", "portable"])
    tasks, services = read_tasks(document)
    values, variables = read_values(document, limits)
    network = read_network(document, values)
    return Config(
        limits=limits,
        values=values,
        variables=variables,
        tasks=tasks,
        services=services,
        features=read_features(document),
        auth=_auth_tables(document),
        secret_names=secret_names,
        file_roots=_file_roots(root, document),
        allowed_hosts=network.allowed_hosts,
        proxy=network.proxy,
        no_proxy=network.no_proxy,
        writes=network.writes,
        store_url=store_url,
        store_in_doubt=store_url is None and "store" in document.doubted,
        store_lacks=unset_in_store_url(document, secret_names),
        python_steps=_python_steps(document),
        event_tasks=document.texts("event.tasks", document.table("event", ["tasks"]).get("tasks", [])),
        schedules=_schedules(document, limits),
        dialect=_dialect(document, compat.get("mercury", MERCURY_4_11.name)),
        portable=document.flag("compat.portable", compat.get("portable", False), if_malformed=True),
        secrets_in_doubt="secrets" in document.doubted,  # last, since reading any table may raise the doubt
    )


def _schedules(document: Document, limits: Limits) -> dict[str, Schedule]:
    if "schedules" not in document.tables:
        return {}
    from engine.workspace.config_tables.schedules import read_schedules  # brings in time zones

    return read_schedules(document, limits)


def _dialect(document: Document, name: Any) -> Dialect:
    if dialect := DIALECTS.get(str(name)):  # written without quotes, it is a number
        return dialect
    choices = " or ".join(f'mercury = "{known}"' for known in DIALECTS)
    fix = f"Write {choices}. Until then, flows and graphs that name no dialect run as {MERCURY_4_11.name}."
    document.refuse("compat.mercury", f"compat.mercury is {shown(name)}, which is no dialect", fix)
    return MERCURY_4_11


def _python_steps(document: Document) -> bool:
    written = document.table("python", ["enabled"]).get("enabled", "python" not in document.doubted)
    return document.flag("python.enabled", written, if_malformed=False) and "python" not in document.doubted_in_env


def _limits(document: Document) -> Limits:
    chosen = {}
    for name, number in document.table("limits", [each.name for each in fields(Limits)]).items():
        most = _DEEPEST_NESTING if name == "nesting" else 2**53
        if type(number) is int and 1 <= number <= most:
            chosen[name] = number
        else:
            fix = f"Use a whole number from 1 to {most:,}. The default of {getattr(Limits(), name):,} applies."
            document.refuse(f"limits.{name}", f"the limit {name} cannot be {shown(number)}", fix)
    return Limits(**chosen)


def _file_roots(root: Path, document: Document) -> tuple[Path, ...]:
    roots = []
    for folder in document.texts("files.allow", document.table("files", ["allow"]).get("allow", [])):
        try:
            roots.append((root / Path(folder).expanduser()).resolve())
        except (OSError, RuntimeError) as error:
            document.refuse("files.allow", f"the folder {clip(folder)} cannot be used: {error}", "Mend or remove it.")
    return tuple(roots)


def _auth_tables(document: Document) -> dict[str, AuthTable]:
    tables = {name: read_auth_table(name, written) for name, written in document.table("auth").items()}
    for name, table in tables.items():
        if mistake := table.mistake:
            document.refuse(f"auth.{name}.{mistake.details['key']}".removesuffix("."), mistake.message, mistake.fix)
    return tables
