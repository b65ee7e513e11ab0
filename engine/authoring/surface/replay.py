"""Captures, and replaying them."""

from engine.runs.replay.capture import Capture, Recording, read_capture, write_capture
from engine.runs.replay.current import CAPTURE, WORKSPACE, CurrentLibrary
from engine.runs.replay.replayer import Replay, interruption, replay_capture, replay_edited
from engine.runtime.flows.definition import FLOW_PREFIX

__all__ = [
    "CAPTURE",
    "FLOW_PREFIX",
    "WORKSPACE",
    "Capture",
    "CurrentLibrary",
    "Recording",
    "Replay",
    "interruption",
    "read_capture",
    "replay_capture",
    "replay_edited",
    "write_capture",
]
