"""Model-written problems for the trial, each with its service, its hidden checks and a solution in Python."""
