"""Switching off."""

from appliance.system.root import ask


def shut_down() -> None:
    ask("shut down")
