"""Graph tests and their reports."""

from engine.runs.testing import Case, parse_cases, saved, successful_bodies
from engine.runs.testing.recording import case_of_run, require_worth_saving
from engine.runs.testing.reports import GraphReport, as_data, as_junit, as_text
from engine.runs.testing.subject import Subject, example_subject, stored_subject, undeployed_subject
from engine.runs.testing.suite import Suite
from engine.runs.testing.verdicts import Verdict

__all__ = [
    "Case",
    "GraphReport",
    "Subject",
    "Suite",
    "Verdict",
    "as_data",
    "as_junit",
    "as_text",
    "case_of_run",
    "example_subject",
    "parse_cases",
    "require_worth_saving",
    "saved",
    "stored_subject",
    "successful_bodies",
    "undeployed_subject",
]
