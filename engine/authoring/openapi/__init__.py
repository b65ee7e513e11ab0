"""From an OpenAPI or Swagger description to Provider and Dictionary nodes.

A description is untrusted. Its text reaches a node only through `texts`, or after matching a narrow pattern.
"""

from engine.authoring.openapi.description import Description, Operation, parse_description
from engine.authoring.openapi.endpoints import Endpoint, endpoint_of
from engine.authoring.openapi.importing import Import, Imported, add_endpoints
from engine.authoring.openapi.loading import load_description
from engine.authoring.openapi.reports import choose, import_report

__all__ = [
    "Description",
    "Endpoint",
    "Import",
    "Imported",
    "Operation",
    "add_endpoints",
    "choose",
    "endpoint_of",
    "import_report",
    "load_description",
    "parse_description",
]
