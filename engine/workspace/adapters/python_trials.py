"""Asking the sandbox what it accepts, for the checker. A list of its modules and its syntax would soon be out of date.

A step's own code is only compiled here. What runs is a line or two that names a module or one of its members.
"""

import re
import threading
from functools import lru_cache

import pydantic_monty as monty

from engine.language.python_code import Objection
from engine.workspace.adapters.python_sandbox import cannot_start

_FUTURE_IMPORT = re.compile(r"^from __future__ import [\w, ]+", re.M)  # it must come first, and changes nothing
_LIMITS: monty.ResourceLimits = {"max_feed_duration_secs": 5, "max_memory": 256_000_000}
_UNSUPPORTED = "The monty syntax parser does not yet support"


class PythonTrials:
    """It has a worker of its own, so that a check never waits for a running step. Any thread may use it."""

    def __init__(self) -> None:
        self._pool: monty.Monty | None = None
        self._lock = threading.Lock()
        self._tried = lru_cache(maxsize=1_000)(self._try)

    def compiled(self, code: str) -> Objection | None:
        """Why the sandbox cannot compile the code, if it cannot. Raises Problem if there is no sandbox to ask."""
        # All of it is compiled before its first line runs, and this first line ends it.
        found = self._tried(f"raise StopIteration\n{_FUTURE_IMPORT.sub('', code)}")
        if found is None or found.kind == "StopIteration":
            return None
        message = found.message.replace(_UNSUPPORTED, "The sandbox does not support")
        return Objection(found.kind, message, min(max(found.line - 1, 1), code.count("\n") + 1))

    def ran(self, trial: str) -> Objection | None:
        """What the trial raises, if anything. Raises Problem if there is no sandbox to ask."""
        return self._tried(f"{trial}\nNone")

    def members(self, module: str) -> list[str]:
        """Its public names, if it is a module that lists them."""
        found = self.ran(f"import {module}\nraise LookupError(' '.join({module}.__all__))")
        return found.message.split() if found and found.kind == "LookupError" else []

    def close(self) -> None:
        with self._lock:
            pool, self._pool = self._pool, None
        if pool is not None:
            pool.__exit__(None, None, None)

    def _try(self, code: str) -> Objection | None:
        try:
            with self._lock:
                self._pool = pool = self._pool or monty.Monty(min_processes=0, max_processes=1).__enter__()
            with pool.checkout(limits=_LIMITS, os_policy={"sleep": "zero"}) as session:
                session.feed_run(code, print_callback=lambda stream, text: None)
        except (monty.MontySyntaxError, monty.MontyRuntimeError) as error:
            frames = error.traceback()
            return Objection(
                error.display("type-msg").partition(":")[0], error.display("msg"), frames[-1].line if frames else 1
            )
        except monty.MontyError as error:
            return Objection("SyntaxError", f"The sandbox stopped on reading it: {error}", 1)
        except (OSError, RuntimeError) as error:
            raise cannot_start(error) from None
        return None
