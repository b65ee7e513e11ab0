"""Playing the same requests against two versions of a graph, with no network.

- `answers` plays the saved tests and recent runs, and says which answers differ.
- `worlds` gives both versions the same clock, ids and recorded calls.
- `reach` notes which lines the plays came to.
- `callers` finds the deployed graphs that a new version breaks.
"""
