"""Writing runs down, and running them again from what was written.

`parts` and `records` turn a run into plain values and back; `capture` puts those in a file, `stored` in the database.
`replayer` runs one again in the `world` of its journal, against the copy of its graph or the `current` one, and
`divergence` compares the `steps` that two replays took.
"""
