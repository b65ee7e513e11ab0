"""Steps that several tests need."""

from tests.support.scripts import task

# It has all that a careless reader of commands would change.
AWKWARD = '''\
import re

# create node trap
def run(body):
    """Two lines:

connect root to end with trap
"""
    work = {"path": "${not.a.setting} {model.x} -> work.result"}  # {$..a} f:nope(1)
    if body.get("n"):
    \t  work["n"] = f"{body['n']}"

    return work'''


def step(code, *lines, name="my.step"):
    """A script whose node `work` runs this code on the whole body."""
    return task(name, *lines, f"python='''\n{code}\n'''")
