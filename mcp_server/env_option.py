"""`--env NAME`, which every command takes."""

import os

import click

_VARIABLE = "MINIGRAPH_ENV"  # the engine reads it; not imported from there, so that --help stays quick


def _choose(context: click.Context, _option: click.Parameter, name: str | None) -> None:
    """Through the environment, so that it holds in worker processes too."""
    if name is None:
        return
    if not name:  # most likely a shell variable that is not set
        raise click.BadParameter("It is empty. Name an [env.NAME] of minigraph.toml, or leave --env out.")
    before = os.environ.get(_VARIABLE, "")
    os.environ[_VARIABLE] = name
    context.call_on_close(lambda: os.environ.update({_VARIABLE: before}))


def env_arguments() -> list[str]:
    """What another command needs to see the configuration as this process does."""
    return ["--env", name] if (name := os.environ.get(_VARIABLE)) else []


env_option = click.option(
    "--env",
    metavar="NAME",
    expose_value=False,
    callback=_choose,
    help=f"Lay [env.NAME] of minigraph.toml over the rest. [env: {_VARIABLE}]",
)
