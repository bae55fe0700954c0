"""Imports a folder's classes and checks what they declare. weft runs it as: python -m weft._check FOLDER"""

import sys

from ._classes import Classes
from ._needs import UsageError, explain, need


def check(classes: Classes) -> None:
    need("grpc", "grpcio")
    need("pyarrow")
    from ._messages import write_module
    from ._types import schema_of

    found = classes.listed()
    if not found:
        raise UsageError("no module defines a subclass of weft.CustomTransformation with a method transform")
    write_module(found)
    for cls in found.values():
        for declared in (cls.output, cls.adds):
            if isinstance(declared, list | tuple | str):
                schema_of(declared)
        if cls.frames == "pandas":
            need("pandas")


def main() -> None:
    classes = Classes(sys.argv[1])
    try:
        check(classes)
    except Exception as error:
        sys.exit(explain(error, classes.folder))


if __name__ == "__main__":
    main()
