"""The graph as data: its model, edits, file format and deployment gate."""
