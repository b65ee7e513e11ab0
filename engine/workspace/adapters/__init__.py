"""The only code that touches the outside on a graph's behalf."""

import sys

# httpx imports its own command line, with rich and pygments, unless that fails: 70 ms of a short run's start-up.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
