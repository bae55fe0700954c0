"""weft's types as Arrow's, and their names in SQL."""

import re
from collections.abc import Sequence
from typing import Any

import pyarrow as pa

from ._needs import UsageError

PLAIN = {
    "void": pa.null(),
    "boolean": pa.bool_(),
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "string": pa.string(),
    "binary": pa.binary(),
    "date": pa.date32(),
    "timestamp": pa.timestamp("us", "UTC"),
    "timestamp_ntz": pa.timestamp("us"),
}
ALIASES = {"byte": "tinyint", "short": "smallint", "integer": "int", "long": "bigint", "real": "float"}
WIDER = {pa.uint8(): pa.int16(), pa.uint16(): pa.int32(), pa.uint32(): pa.int64(), pa.uint64(): pa.int64()}
TOKEN = re.compile(r"`(?:[^`]|``)+`|\w+|\S")


def is_list(t: pa.DataType) -> bool:
    return bool(pa.types.is_list(t) or pa.types.is_large_list(t) or pa.types.is_fixed_size_list(t))


def nearest(t: pa.DataType) -> pa.DataType:
    """The type of weft's that holds the values of an Arrow type."""
    if t in PLAIN.values():
        return t
    if t in WIDER:
        return WIDER[t]
    if pa.types.is_dictionary(t):
        return nearest(t.value_type)
    if str(t) in ("large_string", "string_view"):
        return pa.string()
    if str(t) in ("large_binary", "binary_view") or pa.types.is_fixed_size_binary(t):
        return pa.binary()
    if pa.types.is_decimal(t) and 0 <= t.scale <= min(t.precision, 38):
        return pa.decimal128(min(t.precision, 38), t.scale)
    if pa.types.is_timestamp(t):
        return PLAIN["timestamp" if t.tz else "timestamp_ntz"]
    if pa.types.is_date(t):
        return pa.date32()
    if pa.types.is_map(t):
        return pa.map_(nearest(t.key_type), nearest(t.item_type))
    if is_list(t):
        return pa.list_(nearest(t.value_type))
    if pa.types.is_struct(t):
        return pa.struct([(f.name, nearest(f.type)) for f in t])
    raise UsageError(f"weft has no type for Arrow's {t}")


def spell(t: pa.DataType) -> str:
    if pa.types.is_decimal(t):
        return f"decimal({t.precision},{t.scale})"
    return next((name for name, plain in PLAIN.items() if plain == t), str(t))


def schema_of(declared: Any) -> pa.Schema:
    """Reads a pyarrow.Schema, a list of "name type", or one string of them with commas between."""
    if isinstance(declared, pa.Schema):
        return pa.schema([(f.name, nearest(f.type)) for f in declared])
    parser = Parser(declared if isinstance(declared, str) else ", ".join(declared))
    return pa.schema(parser.fields(""))


def find(names: Sequence[str], name: str) -> int | None:
    """Names match in any letter case, as in SQL."""
    if name in names:
        return names.index(name)
    return next((i for i, other in enumerate(names) if other.lower() == name.lower()), None)


def unquote(name: str) -> str:
    return name[1:-1].replace("``", "`") if len(name) > 2 and name[0] == name[-1] == "`" else name


class Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[str] = ["", *reversed(TOKEN.findall(text))]

    def error(self, wanted: str) -> UsageError:
        found = repr(self.tokens[-1]) if self.tokens[-1] else "the end"
        return UsageError(f"in the schema {self.text!r}: expected {wanted}, found {found}")

    def skip(self, token: str) -> bool:
        found = self.tokens[-1].lower() == token
        if found:
            self.tokens.pop()
        return found

    def expect(self, token: str) -> None:
        if not self.skip(token):
            raise self.error(repr(token or ","))

    def fields(self, end: str) -> list[pa.Field]:
        fields: list[pa.Field] = []
        while not fields or self.skip(","):
            if not re.match(r"\w|`.", self.tokens[-1]):
                raise self.error("a name")
            name = unquote(self.tokens.pop())
            self.skip(":")
            fields.append(pa.field(name, self.type()))
        self.expect(end)
        return fields

    def number(self, least: int, most: int) -> int:
        if not self.tokens[-1].isdecimal() or not least <= int(self.tokens[-1]) <= most:
            raise self.error(f"a number from {least} to {most}")
        return int(self.tokens.pop())

    def decimal(self) -> pa.DataType:
        precision, scale = 10, 0
        if self.skip("("):
            precision = self.number(1, 38)
            scale = self.number(0, precision) if self.skip(",") else 0
            self.expect(")")
        return pa.decimal128(precision, scale)

    def type(self) -> pa.DataType:
        name = self.tokens[-1].lower()
        name = ALIASES.get(name, name)
        if name not in (*PLAIN, "decimal", "array", "map", "struct"):
            raise self.error("a type")
        self.tokens.pop()
        if name in PLAIN:
            return PLAIN[name]
        if name == "decimal":
            return self.decimal()
        self.expect("<")
        if name == "struct":
            return pa.struct(self.fields(">"))
        first = self.type()
        if name == "map":
            self.expect(",")
        result = pa.map_(first, self.type()) if name == "map" else pa.list_(first)
        self.expect(">")
        return result
