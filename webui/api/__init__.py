"""The HTTP API. It is an application of its own, which knows tokens and no cookies."""

from collections.abc import Collection
from importlib.metadata import version
from typing import Any

from apiflask import APIFlask, HTTPError
from flask.typing import ResponseReturnValue
from werkzeug.http import HTTP_STATUS_CODES

from appliance.answers import error_message
from appliance.station.station import Station
from scanner.errors import SamehandError
from webui.api import bank_routes, routes
from webui.api.schemas import Failure
from webui.protection import failure_of, protect

COMMON_FAILURES = {
    "400": "The request is malformed.",
    "401": "The token is missing or unknown.",
    "403": "The token's role may not do this.",
    "404": "There is no such record.",
    "409": "It does not fit what is stored, or the scanner failed.",
    "413": "The request is too large.",
    "422": "A sample cannot be judged. The message gives the reason and the remedy.",
    "500": "The analysis crashed or hung twice, or something else went wrong inside.",
    "503": "Busy, locked, or the self-test failed. See Retry-After.",
    "507": "The store cannot be written.",
}


def _refused(error: SamehandError) -> ResponseReturnValue:
    status, code = failure_of(error)
    return {"code": code, "message": error_message(error)}, status


def _http_error(error: HTTPError) -> tuple[dict, int, Any]:
    status = error.status_code
    code = "too_large" if status == 413 else HTTP_STATUS_CODES[status].lower().replace(" ", "_")
    message = f"{error.message}: {error.detail}" if error.detail else error.message
    return {"code": code, "message": message}, status, error.headers


def _with_failures(spec: Any) -> Any:
    content = {"application/json": {"schema": {"$ref": "#/components/schemas/Failure"}}}
    spec["components"]["responses"] = {
        status: {"description": text, "content": content} for status, text in COMMON_FAILURES.items()
    }
    for operations in spec["paths"].values():
        for operation in operations.values():
            operation.get("requestBody", {})["required"] = True
            operation["responses"] |= {
                status: {"$ref": f"#/components/responses/{status}"} for status in COMMON_FAILURES
            }
    return spec


def create_api(station: Station, hosts: Collection[str]) -> APIFlask:
    api = APIFlask(__name__, "samehand", version("samehand"), docs_path=None, static_folder=None)  # type: ignore[arg-type]
    api.config.update(
        AUTO_OPERATION_ID=True,
        AUTO_TAGS=False,
        DESCRIPTION="Likelihood ratios for handwriting and signatures. Every ratio is given as its base-10 logarithm.",
        HTTP_ERROR_SCHEMA=Failure,
        OPENAPI_VERSION="3.1.0",
        SERVERS=[{"url": "/api/v1"}],
        VALIDATION_ERROR_SCHEMA=Failure,
        VALIDATION_ERROR_STATUS_CODE=400,
    )
    protect(api, station, hosts)
    api.register_blueprint(routes.routes)
    api.register_blueprint(bank_routes.routes)
    api.register_error_handler(SamehandError, _refused)
    api.error_processor(_http_error)
    api.spec_processor(_with_failures)
    return api
