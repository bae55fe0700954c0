"""How errors are told, and packages that may be missing."""

import importlib
import os
import sys
import traceback
from pathlib import Path
from typing import Any

# weft shows the first 4,000 bytes of an error.
LONGEST_HEADLINE, LONGEST_TRACEBACK = 800, 2800


class UsageError(ValueError):
    """A class breaks a rule of the SDK. The message says it all."""


def need(module: str, package: str = "") -> Any:
    """Imports a module, or says how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        package = package or module
        raise UsageError(
            f"this Python extension needs {package}, which {sys.executable} cannot import ({error}); "
            f"install it with: {sys.executable} -m pip install {package}"
        ) from None


def explain(error: BaseException, folder: Path) -> str:
    """What went wrong, and then the traceback through the extension's code."""
    if isinstance(error, UsageError):
        return str(error) + (f"\n{explain(error.__cause__, folder)}" if error.__cause__ else "")
    told = traceback.TracebackException.from_exception(error)
    ours = (str(Path(__file__).parent) + os.sep, "<frozen importlib", importlib.__file__)
    told.stack[:] = [frame for frame in told.stack if not frame.filename.startswith(ours)]
    text = "".join(told.format()).replace(f"{folder}{os.sep}", "").rstrip()
    if len(text) > LONGEST_TRACEBACK:
        text = f"{text[: LONGEST_TRACEBACK // 2]}\n  ...\n{text[-LONGEST_TRACEBACK // 2 :]}"
    headline = f"{type(error).__name__}: {error}"[:LONGEST_HEADLINE]
    if isinstance(error, ModuleNotFoundError):
        headline += f"; install it for {sys.executable}, or give the extension another interpreter"
    return f"{headline}\n{text}"
