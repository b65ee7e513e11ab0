"""Seeing and steering the workflows that wait."""

from engine.runs.workflows.listing import PAGE_SIZE, list_workflows
from engine.runs.workflows.moving import move_workflows
from engine.runs.workflows.steering import steer_workflow
from engine.runs.workflows.stranding import left_waiting

__all__ = ["PAGE_SIZE", "left_waiting", "list_workflows", "move_workflows", "steer_workflow"]
