"""Coverage-guided fuzzing of one parser. README.md beside this file says how to run it."""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["engine"]):
    from tests.fuzz.targets import TARGETS, seeds


def main():
    name, *options = sys.argv[1:]
    target = TARGETS[name]
    corpus = Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-"))
    for number, seed in enumerate(seeds(name)):
        (corpus / f"seed-{number}").write_bytes(seed.encode("utf-8", "replace"))
    defaults = ["-max_len=400", "-timeout=5", "-max_total_time=60", f"-artifact_prefix={corpus}-"]
    atheris.Setup([sys.argv[0], *defaults, *options, str(corpus)], lambda raw: target(raw.decode("utf-8", "replace")))
    atheris.Fuzz()


if __name__ == "__main__":
    main()
