"""Syntax trees to closures over a state."""
