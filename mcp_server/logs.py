"""Logging, always to stderr and never with a secret in it."""

import sys
from collections.abc import Callable
from typing import Any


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
