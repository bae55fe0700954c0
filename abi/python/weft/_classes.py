"""Finds the classes in an extension's folder."""

import importlib
import inspect
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType

from ._needs import UsageError
from .transformation import CustomTransformation

Class = type[CustomTransformation]
NOT_CODE = re.compile(r"weft|tests?|test_.*|.*_test|conftest|setup|build|dist|venv|__pycache__|__main__")


class Classes:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).resolve()
        sdk = Path(__file__).resolve().parent.parent
        after = next((i for i, entry in enumerate(sys.path) if Path(entry).resolve() == sdk), -1)
        sys.path.insert(after + 1, str(self.folder))

    def module_names(self) -> Iterator[str]:
        """Importing a file runs it, so only those that mention the base class are taken."""
        for root, folders, files in os.walk(self.folder):
            folders[:] = sorted(name for name in folders if name.isidentifier() and not NOT_CODE.fullmatch(name))
            for path in sorted(Path(root, name) for name in files if name.endswith(".py")):
                wanted = path.stem.isidentifier() and not NOT_CODE.fullmatch(path.stem)
                if wanted and b"CustomTransformation" in path.read_bytes():
                    parts = path.relative_to(self.folder).with_suffix("").parts
                    if name := ".".join(part for part in parts if part != "__init__"):
                        yield name

    def listed(self) -> dict[str, Class]:
        found: dict[str, Class] = {}
        for module in map(self.module, self.module_names()):
            for name, cls in vars(module).items():
                if is_class(cls) and cls.__module__ == module.__name__ and name == cls.__name__ and name[0] != "_":
                    if inspect.isabstract(cls):
                        continue
                    listed = vars(cls).get("alias") or f"{module.__name__}.{name}"
                    if found.setdefault(listed, cls) is not cls:
                        raise UsageError(f"{found[listed].__name__} and {name} have the same alias, {listed!r}")
        return found

    def module(self, name: str) -> ModuleType:
        path = self.folder.joinpath(*name.split("."))
        if not path.is_dir() and not any(path.parent.glob(f"{path.name}.*")):
            raise UsageError(f"the extension has no module {name!r}")
        module = importlib.import_module(name)
        file = getattr(module, "__file__", None)
        if not file or not Path(file).is_relative_to(self.folder):
            raise UsageError(f"{name!r} is not a module of the extension's; if it should be, give it another name")
        return module

    def get(self, name: str) -> Class:
        module_name, _, class_name = name.rpartition(".")
        if not module_name:
            return self.listed()[name]
        module = self.module(module_name)
        cls = getattr(module, class_name, None)
        if cls is None:
            known = [n for n, value in vars(module).items() if is_class(value) and not inspect.isabstract(value)]
            raise UsageError(f"the module {module_name!r} has no class {class_name!r}; it has: {', '.join(known)}")
        if not is_class(cls):
            raise UsageError(f"{name} is not a subclass of weft.CustomTransformation")
        if inspect.isabstract(cls):
            raise UsageError(f"{name} does not define {', '.join(sorted(cls.__abstractmethods__))}")
        return cls  # type: ignore[no-any-return]


def is_class(value: object) -> bool:
    return inspect.isclass(value) and CustomTransformation in value.__mro__
