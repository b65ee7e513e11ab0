"""Starting a run, approving it, watching it and reading what it left."""

from engine.runs.approval import Ask, Consent, Decision, decide
from engine.runs.call_log import CallEntry, entry_of_refusal
from engine.runs.deployed_runs import is_worth_storing
from engine.runs.execution import Execution
from engine.runs.history import not_kept
from engine.runs.long_work import run_unblocking
from engine.runs.record import Launch, RunRecord
from engine.runs.runner import Watch
from engine.runs.signatures import refuse_if_signed, requires_signature, signed_headers, verify_signature
from engine.runs.tool_lists import learn_tools
from engine.runs.watching import last_event, watch_progress
from engine.runtime.diagnosis import explain_absence, values_named_in
from engine.runtime.mocks import parse_mocks, require_targets
from engine.runtime.ports import Answer, error_answer
from engine.runtime.program import Program
from engine.runtime.progress import ProgressEvent
from engine.runtime.run import RunWarning
from engine.runtime.trace import TRACE_VERSION, Event, TraceLog

__all__ = [
    "TRACE_VERSION",
    "Answer",
    "Ask",
    "CallEntry",
    "Consent",
    "Decision",
    "Event",
    "Execution",
    "Launch",
    "Program",
    "ProgressEvent",
    "RunRecord",
    "RunWarning",
    "TraceLog",
    "Watch",
    "decide",
    "entry_of_refusal",
    "error_answer",
    "explain_absence",
    "is_worth_storing",
    "last_event",
    "learn_tools",
    "not_kept",
    "parse_mocks",
    "refuse_if_signed",
    "require_targets",
    "requires_signature",
    "run_unblocking",
    "signed_headers",
    "values_named_in",
    "verify_signature",
    "watch_progress",
]
