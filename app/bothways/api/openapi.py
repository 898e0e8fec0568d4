"""The OpenAPI document, with what FastAPI can't see: the key, and bodies that routes read."""

from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from bothways.api.bodies import DOCUMENTED_MODELS

OPEN_PATHS = ("/healthz", "/readyz")


def document(app: FastAPI) -> dict[str, Any]:
    if app.openapi_schema is not None:
        return app.openapi_schema
    built = FastAPI.openapi(app)
    _, bodies = models_json_schema(
        [(model, "validation") for model in DOCUMENTED_MODELS],
        ref_template="#/components/schemas/{model}",
    )
    components = built["components"]
    components["schemas"] = bodies["$defs"] | components["schemas"]
    components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    for path, operations in built["paths"].items():
        for operation in operations.values():
            operation["security"] = [] if path in OPEN_PATHS else [{"key": []}]
    return built
