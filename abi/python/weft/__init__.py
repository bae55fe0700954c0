"""The SDK for weft's Python extensions: subclass CustomTransformation, and test it with weft.testing."""

import sys

if sys.version_info < (3, 10):  # noqa: UP036
    sys.exit(f"weft needs Python 3.10 or later, but {sys.executable} is {sys.version.split()[0]}")

from .transformation import Context, CustomTransformation, Property, PropertyError, RowError

__all__ = ["Context", "CustomTransformation", "Property", "PropertyError", "RowError"]
