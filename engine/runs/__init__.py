"""Whole runs: starting and approving them, their history, replay, graph tests and waiting workflows."""
