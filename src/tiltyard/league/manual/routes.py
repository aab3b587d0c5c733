"""The API's routes, read from its OpenAPI description."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cache
from typing import Any

from tiltyard.league.api.root import api


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    summary: str
    inputs: list[str]


@cache
def routes_by_subject() -> dict[str, list[Route]]:
    description = api.get_openapi_schema()
    found = defaultdict(list)
    for path, operations in description["paths"].items():
        for method, operation in operations.items():
            inputs = _inputs(operation, description["components"]["schemas"])
            subject = operation.get("tags", ["Other"])[0]
            found[subject].append(Route(method.upper(), path, operation["summary"], inputs))
    return dict(found)


def _inputs(operation: dict[str, Any], schemas: dict[str, Any]) -> list[str]:
    names = [parameter["name"] for parameter in operation["parameters"] if parameter["in"] == "query"]
    for content in operation.get("requestBody", {}).get("content", {}).values():
        body = schemas.get(content["schema"].get("$ref", "").rpartition("/")[2], content["schema"])
        names += body.get("properties", ())
    return names
