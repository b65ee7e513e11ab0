"""The workbench alone. `sessions` has it too, but brings in every command, which a plain run does not need."""

from engine.authoring.session.workbench import Workbench

__all__ = ["Workbench"]
