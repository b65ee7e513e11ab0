"""Text to syntax trees: commands, paths, mappings, statements and expressions."""
