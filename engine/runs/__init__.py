"""Whole runs: starting them, what they leave behind, and asking before they change the world."""
