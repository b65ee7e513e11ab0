"""How many operations of real API descriptions go out right.

python -m benchmarks.wire DESCRIPTION...

Each is JSON or YAML, and may be packed with xz. Its servers are replaced by an echo on loopback, and no other host is
allowed. The exit code is 1 if under 99% of a description's operations are right.
"""

import json
import lzma
import sys
import tempfile
from pathlib import Path

import yaml

from benchmarks.wire.reading import Json
from benchmarks.wire.trial import try_description
from tests.support.server import ServerProcess

TARGET = 0.99
MOST_SHOWN = 15


def load(path: Path) -> Json:
    raw = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    if raw.lstrip().startswith(b"{"):
        return json.loads(raw)
    # Through JSON, because YAML makes dates and numbers of what JSON has as text.
    return json.loads(json.dumps(yaml.load(raw, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), default=str))


def measure(path: Path) -> bool:
    with tempfile.TemporaryDirectory() as folder, ServerProcess(Path(folder)) as server:
        found = try_description(load(path), Path(folder), server.tool)
    wrong = {route: faults for route, faults in found.items() if faults}
    right = len(found) - len(wrong)
    print(f"{path.name}: {right} of {len(found)} operations are right ({right / len(found):.1%})")
    for route, faults in list(wrong.items())[:MOST_SHOWN]:
        print(f"  {route}: {faults[0][:300]}")
    return right >= TARGET * len(found)


if __name__ == "__main__":
    verdicts = [measure(Path(name)) for name in sys.argv[1:]]
    sys.exit(__doc__ if not verdicts else not all(verdicts))
