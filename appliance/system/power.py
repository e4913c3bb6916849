"""Switching off."""

from appliance.system.root import request_as_root


def shut_down() -> None:
    request_as_root("shut down")
