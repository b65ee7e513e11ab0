"""The only code that touches the outside on a graph's behalf."""
