"""Imports the whole product once, as root, so that the service, which cannot write there, finds its bytecode.

Compiling every bundled file would take several times as long, mostly on parts of SciPy that are never used.
"""

import pkgutil
import sys
from importlib import import_module

PACKAGES = ("scanner", "models", "firmware", "appliance", "webui")
NOT_ON_THE_DEVICE = ("training", "__main__")


def import_all(name: str) -> None:
    for module in pkgutil.iter_modules(getattr(import_module(name), "__path__", [])):
        if module.name not in NOT_ON_THE_DEVICE:
            import_all(f"{name}.{module.name}")


if __name__ == "__main__":
    sys.dont_write_bytecode = False
    for package in PACKAGES:
        import_all(package)
