"""Running graphs and flows: plans become closures, and the walk runs them. The outside is reached only by ports."""
