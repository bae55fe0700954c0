"""What a class declares before it has an instance: its inputs and its properties."""

from collections.abc import Mapping, Sequence
from typing import Any

from ._needs import UsageError
from ._types import find
from .transformation import CustomTransformation, Property, PropertyError

# In the order of their numbers in the ABI, from 1.
PROPERTY_TYPES = ("string", "integer", "float", "boolean", "column", "strings", "columns")


def input_range(cls: type[CustomTransformation]) -> tuple[int, int]:
    match cls.inputs:
        case int(count) if count >= 1:
            return count, count
        case (int(least), int(most)) if 1 <= least <= most:
            return least, most
    raise UsageError(f"{cls.__name__}.inputs must be a number from 1, or the least and the most, not {cls.inputs!r}")


def properties_of(cls: type[CustomTransformation]) -> Sequence[Property]:
    if cls.properties is None:
        return ()
    if not isinstance(cls.properties, list | tuple) or not all(isinstance(p, Property) for p in cls.properties):
        raise UsageError(f"{cls.__name__}.properties must be a list of weft.Property")
    for p in cls.properties:
        if p.type not in PROPERTY_TYPES:
            raise UsageError(f"the type of property {p.name!r} must be one of {', '.join(PROPERTY_TYPES)}")
        if p.default is not None and not is_of_type(p.default, p.type):
            raise UsageError(f"the default of property {p.name!r} must be of type {p.type}")
    return cls.properties


def is_of_type(value: Any, kind: str) -> bool:
    if kind in ("strings", "columns"):
        return isinstance(value, list | tuple) and all(isinstance(item, str) for item in value)
    return type(value) in {"integer": (int,), "float": (int, float), "boolean": (bool,)}.get(kind, (str,))


def bind(cls: type[CustomTransformation], given: Mapping[str, Any], columns: Sequence[str]) -> dict[str, Any]:
    """Checks a node's properties and fills in defaults, as weft does. One that has no value is left out."""
    if cls.properties is None:
        return dict(given)
    declared = properties_of(cls)
    values = {p.name: p.default for p in declared}
    for name, value in given.items():
        if (i := find(list(values), name)) is None:
            raise PropertyError(name, f"{cls.__name__} has no property {name!r}")
        values[declared[i].name] = value
    for p in declared:
        if p.required and values[p.name] is None:
            raise PropertyError(p.name, f"property {p.name!r} is required")
    return {p.name: checked(p, values[p.name], columns) for p in declared if values[p.name] is not None}


def checked(p: Property, value: Any, columns: Sequence[str]) -> Any:
    def column(name: str) -> str:
        if (i := find(columns, name)) is None:
            raise PropertyError(p.name, f"property {p.name!r}: the input has no column {name!r}")
        return columns[i]

    if not is_of_type(value, p.type):
        raise PropertyError(p.name, f"property {p.name!r} must be of type {p.type}")
    if p.type in ("strings", "columns"):
        return [column(name) if p.type == "columns" else name for name in value]
    return column(value) if p.type == "column" else float(value) if p.type == "float" else value
