"""Writing runs down, and running them again from what was written.

- `plain_values` and `records` turn a run into plain values and back.
- `capture` keeps those in a file, and `stored` keeps them in the database.
- `replayer` runs a recording again. Its `world` answers from the journal, and its graph is the recorded copy or the
  `current` one.
- `divergence` compares the `steps` that two replays took.
"""
