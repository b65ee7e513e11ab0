"""Running a compiled graph: the walk, the skills and the flows."""
