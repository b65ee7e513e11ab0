"""The only code that touches the outside on a graph's behalf."""

import sys

# `import httpx` also imports httpx's own command line, with rich and pygments, and goes on without it if that fails.
# A None here makes it fail. Otherwise `minigraph run example-fetch` takes a tenth longer and misses its 0.5 s target.
sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
