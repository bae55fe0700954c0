"""Imports a folder's classes and checks what they declare. weft runs it as: python -m weft._check FOLDER"""

import sys
from pathlib import Path

from ._needs import UsageError, explain, need


def check(folder: Path) -> None:
    need("grpc", "grpcio")
    need("pyarrow")
    from ._classes import Classes
    from ._types import schema_of

    found, broken = Classes(str(folder)).survey()
    if broken:
        raise next(iter(broken.values()))
    if not found:
        raise UsageError("no module defines a subclass of weft.CustomTransformation with a method transform")
    for cls in found.values():
        for declared in (cls.output, cls.adds):
            if isinstance(declared, list | tuple | str):
                schema_of(declared)
        if cls.frames == "pandas":
            need("pandas")


def main() -> None:
    folder = Path(sys.argv[1]).resolve()
    try:
        check(folder)
    except Exception as error:
        sys.exit(explain(error, folder))


if __name__ == "__main__":
    main()
