"""Whose token a request bears, and what its role may do."""

from collections.abc import Callable
from typing import Any

from apiflask import APIBlueprint, HTTPTokenAuth

from appliance.store import users
from webui.api.unknown_fields import refusing_unknown_fields
from webui.protection import service

Fields = dict[str, Any]
_any_blueprint = APIBlueprint("tokens", __name__)
"""APIFlask offers its decorator only as a method. It leaves the blueprint unchanged."""
auth = HTTPTokenAuth(description="Made by `samehand user token`, or on the Administration page.")


@auth.verify_token
def _bearer(token: str) -> users.User | None:
    with service().store.reading() as db:
        return users.bearer(db, token or "")


@auth.get_user_roles
def _roles(user: users.User) -> list[str]:
    return [role for role in users.ROLES if user.may(role)]


def needs(role: str) -> Callable:
    """Admit only tokens of this role, and then only the fields that the operation takes."""
    return lambda view: _any_blueprint.auth_required(auth, roles=[role])(refusing_unknown_fields(view))


def user() -> Any:
    return auth.current_user
