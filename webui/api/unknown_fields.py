"""Refusing the fields that an operation does not take, so that a misspelt one is never ignored."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from apiflask import abort
from flask import request


def refusing_unknown_fields(view: Callable[..., Any]) -> Callable[..., Any]:
    """Check the query string against the view's declared inputs, and allow a form only where it declares one.

    A declared form or JSON body is checked by its own schema, once the request has its place in the queue. Declare a
    form at the location "form_and_files", because at "files" APIFlask drops unknown fields in silence.
    """
    declared = getattr(view, "_spec", {})  # APIFlask's record of the inputs, from which it writes the OpenAPI document.
    query_fields = {name for schema, place in declared.get("args", []) if place == "query" for name in schema.fields}
    takes_form = declared.get("content_type") == "multipart/form-data"
    takes_json = declared.get("content_type") == "application/json"

    @wraps(view)
    def checked(*arguments: Any, **values: Any) -> Any:
        if unknown := sorted(request.args.keys() - query_fields):
            abort(400, "Unknown query field", detail=", ".join(map(repr, unknown)))
        if not takes_form and (unknown := sorted({*request.form, *request.files})):
            abort(400, "This operation takes no form. Unknown form field", detail=", ".join(map(repr, unknown)))
        if takes_json and not request.get_data():  # APIFlask would take it for an object without fields.
            abort(400, "The request has no body. Send JSON.")
        return view(*arguments, **values)

    return checked
