"""Putting mock data into the live instance: its request body, its request headers, or keys of its model."""

from engine.authoring.session.reply import Reply
from engine.authoring.session.requests import Options, Upload
from engine.authoring.session.state import SessionState
from engine.base.errors import Problem, clip
from engine.base.values import Value, admit, kind_of
from engine.language.paths import path_of

_PLACES = {"body": "input.body", "header": "input.header", "model": "model"}


async def upload(session: SessionState, command: Upload, options: Options, reply: Reply) -> None:
    instance, namespace = session.require_instance(), command.namespace
    if namespace not in _PLACES:
        raise Problem("bad-argument", f"There is no namespace '{clip(namespace)}'", "Use body, header or model.")
    require_structure(command.content)
    if namespace == "header":  # before `admit`, which drops null entries
        _check_headers(command.content)
    elif namespace == "model":
        _check_model(command.content)
    content = admit(command.content, instance.state.limits, losses=instance.losses if namespace == "body" else None)
    async with instance.turn:  # a run whose state changed under it could not be replayed
        if namespace == "header":
            instance.set_headers(content)
        elif namespace == "model":
            instance.set_model(content)
        else:
            instance.state.put(path_of("input", "body"), content)
    reply.say(f"Mock data loaded into '{_PLACES[namespace]}' namespace")


def require_structure(body: object) -> None:
    if not isinstance(body, dict | list):
        fix = 'Give a JSON object or array, such as {"name": "Ann"}.'
        raise Problem("bad-argument", f"The body is {kind_of(body)}", fix)


def _check_headers(content: Value) -> None:
    fix = 'Give an object of text, such as {"x-region": "eu"}.'
    if type(content) is not dict:
        raise Problem("bad-argument", "The headers are a list", fix)
    spellings: dict[str, str] = {}
    for name, value in content.items():
        if type(value) is not str:
            raise Problem("bad-argument", f"The header '{clip(name)}' is {kind_of(value)}", fix)
        if (earlier := spellings.setdefault(name.lower(), name)) != name:
            message = f"'{clip(earlier)}' and '{clip(name)}' are the same header"
            raise Problem("bad-argument", message, "Give it once. Header names ignore case.")


def _check_model(content: Value) -> None:
    fix = 'Give an object of paths under model and their values, such as {"order.id": 7}.'
    if type(content) is not dict:
        raise Problem("bad-argument", "The model is a list", fix)
    for key, value in content.items():
        if value is None:
            raise Problem("bad-argument", f"model.{clip(key)} is null", fix)
