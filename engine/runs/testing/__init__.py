"""Tests of graphs: cases, a sealed-off world to run them in, coverage, and the files that keep them."""

from engine.runs.testing.cases import Case, Step, parse_cases
from engine.runs.testing.saved import saved_cases, successful_bodies

__all__ = ["Case", "Step", "parse_cases", "saved_cases", "successful_bodies"]
