"""Finds the classes in an extension's folder."""

import importlib
import inspect
import logging
import os
import re
import sys
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from types import ModuleType

from ._messages import write_class
from ._needs import UsageError
from .transformation import CustomTransformation

Class = type[CustomTransformation]
NOT_CODE = re.compile(r"weft|tests?|test_.*|.*_test|conftest|setup|build|dist|venv|__pycache__|__main__")


class Classes:
    def __init__(self, folder: str) -> None:
        self.folder = Path(folder).resolve()
        sdk = Path(__file__).resolve().parent.parent
        after = next((i for i, entry in enumerate(sys.path) if Path(entry).resolve() == sdk), -1)
        self.root = self.folder.parent if is_package(self.folder) else self.folder
        sys.path[after + 1 : after + 1] = dict.fromkeys(map(str, (self.folder, self.root)))

    def module_names(self) -> Iterator[str]:
        """Importing a file runs it, so only those that mention the base class are taken."""
        for root, folders, files in os.walk(self.folder):
            folders[:] = sorted(name for name in folders if name.isidentifier() and not NOT_CODE.fullmatch(name))
            for path in sorted(Path(root, name) for name in files if name.endswith(".py")):
                wanted = path.stem.isidentifier() and not NOT_CODE.fullmatch(path.stem)
                if wanted and b"CustomTransformation" in path.read_bytes():
                    parts = path.relative_to(self.root).with_suffix("").parts
                    if name := ".".join(part for part in parts if part != "__init__"):
                        yield name

    def survey(self) -> tuple[dict[str, Class], dict[str, BaseException]]:
        """The classes that can be used, and what is wrong with each module or class that cannot."""
        found: dict[str, Class] = {}
        broken: dict[str, BaseException] = {}
        has_base = False
        for module_name in self.module_names():
            try:
                module = self.module(module_name)
            except (Exception, SystemExit) as error:
                broken[module_name] = error
                continue
            for name, cls in vars(module).items():
                if not (is_class(cls) and cls.__module__ == module_name and name == cls.__name__):
                    continue
                if name[0] == "_" or inspect.isabstract(cls):
                    has_base = True
                    continue
                listed = vars(cls).get("alias") or f"{module_name}.{name}"
                try:
                    write_class(listed, cls)
                except UsageError as error:
                    broken[listed] = error
                    continue
                if found.setdefault(listed, cls) is not cls:
                    raise UsageError(f"{found[listed].__name__} and {name} have the same alias, {listed!r}")
        if broken and not found and not has_base:
            raise next(iter(broken.values()))
        return found, broken

    @cached_property
    def listed(self) -> dict[str, Class]:
        """A ported package often holds modules that need Spark. They fail only the nodes that name them."""
        found, broken = self.survey()
        for name, error in broken.items():
            logging.getLogger("weft").warning("%s is left out: %s: %s", name, type(error).__name__, error)
        return found

    def module(self, name: str) -> ModuleType:
        paths = (root.joinpath(*name.split(".")) for root in (self.folder, self.root))
        if not any(path.is_dir() or any(path.parent.glob(f"{path.name}.*")) for path in paths):
            raise UsageError(f"the extension has no module {name!r}")
        module = importlib.import_module(name)
        file = getattr(module, "__file__", None)
        if not file or not Path(file).is_relative_to(self.folder):
            raise UsageError(f"{name!r} is not a module of the extension's; if it should be, give it another name")
        return module

    def get(self, name: str) -> Class:
        module_name, _, class_name = name.rpartition(".")
        if not module_name:
            return self.listed[name]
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


def is_package(folder: Path) -> bool:
    """Whether the folder's own name starts those of its modules."""
    name = folder.name
    taken = name == "weft" or name in sys.stdlib_module_names or (folder / name).is_dir()
    return (folder / "__init__.py").exists() and name.isidentifier() and not (taken or (folder / f"{name}.py").exists())


def is_class(value: object) -> bool:
    return inspect.isclass(value) and CustomTransformation in value.__mro__
