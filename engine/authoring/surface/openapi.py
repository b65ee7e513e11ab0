"""Importing an API description."""

from engine.authoring.openapi import Description, Imported, add_endpoints, choose, import_report, load_description

__all__ = ["Description", "Imported", "add_endpoints", "choose", "import_report", "load_description"]
