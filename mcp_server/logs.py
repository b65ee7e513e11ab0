"""Logging, always to stderr and never with a secret in it."""

import sys
from collections.abc import Callable
from typing import Any

from engine.authoring.surface.runs import ChildOutcome
from engine.authoring.surface.workbench import Workbench


def log_children(workbench: Workbench) -> None:
    """Nobody waits for a child that async=true started, so the log is where its outcome is told."""

    def log(outcome: ChildOutcome) -> None:
        fields = {name: value for name, value in outcome._asdict().items() if value}
        if outcome.status >= 400:
            logger(workbench.workspace.masker.text).warning("A child failed", **fields)
        else:
            logger(workbench.workspace.masker.text).info("A child finished", **fields)

    workbench.runner.background.log = log


def logger(mask: Callable[[str], str]) -> Any:
    import structlog  # a tenth of a second, which most runs of the server never need

    def masked(_logger: object, _level: str, line: Any) -> str:
        return mask(line)

    return structlog.wrap_logger(
        structlog.PrintLogger(sys.stderr),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.dev.ConsoleRenderer(colors=False, exception_formatter=structlog.dev.plain_traceback),
            masked,
        ],
    )
