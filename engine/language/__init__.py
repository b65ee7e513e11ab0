"""From text to meaning: commands, syntax trees, the graph and its file format, and the plan of each node."""
