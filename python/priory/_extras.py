"""Imports optional dependencies, and names the extra that provides a missing one."""

from importlib import import_module
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import a module that comes with one of Priory's extras."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        message = f"this needs {error.name}; install it, or Priory's extra [{extra}]"
        raise ModuleNotFoundError(message, name=error.name) from error
