"""The ABI's messages: runs of tag, size and bytes."""

import inspect
import json
import os
import struct
from collections import defaultdict
from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta, timezone
from pathlib import Path
from typing import Any

import pyarrow as pa

from ._declared import PROPERTY_TYPES, input_range, properties_of
from ._needs import UsageError
from ._runner import Runner, Use
from ._types import PLAIN
from .transformation import Context, CustomTransformation, Property

DECIMAL, ARRAY, MAP, STRUCT = 9, 15, 16, 17
KINDS = dict(zip((1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14), PLAIN.values(), strict=True))
FREE_FORM = 16


def put(tag: int, value: bytes | str | int) -> bytes:
    if isinstance(value, int):
        value = struct.pack("<I", value)
    elif isinstance(value, str):
        value = value.encode(errors="backslashreplace")
    return struct.pack("<II", tag, len(value)) + value


def put_all(tag: int, values: Iterable[bytes | str | int]) -> bytes:
    return b"".join(put(tag, value) for value in values)


class Message:
    def __init__(self, data: bytes) -> None:
        self.fields: dict[int, list[bytes]] = defaultdict(list)
        at = 0
        while at < len(data):
            tag, size = struct.unpack_from("<II", data, at)
            self.fields[tag].append(data[at + 8 : at + 8 + size])
            at += 8 + size

    def one(self, tag: int) -> bytes:
        return self.fields[tag][-1] if self.fields[tag] else b""

    def text(self, tag: int) -> str:
        return self.one(tag).decode()

    def number(self, tag: int) -> int:
        return int.from_bytes(self.one(tag), "little", signed=True)

    def all(self, tag: int) -> list["Message"]:
        return [Message(data) for data in self.fields[tag]]


def read_field(message: Message) -> pa.Field:
    kind, children = message.number(2), [read_field(child) for child in message.all(5)]
    if kind == DECIMAL:
        t = pa.decimal128(message.number(3), message.number(4))
    elif kind == ARRAY:
        t = pa.list_(children[0].type)
    elif kind == MAP:
        t = pa.map_(children[0].type, children[1].type)
    else:  # an interval has no kind here, and weft refuses a plan that reads one
        t = pa.struct(children) if kind == STRUCT else KINDS.get(kind, pa.null())
    return pa.field(message.text(1), t)


def write_field(name: str, t: pa.DataType) -> bytes:
    if pa.types.is_decimal(t):
        body = put(2, DECIMAL) + put(3, t.precision) + put(4, t.scale)
    elif pa.types.is_map(t):
        body = put(2, MAP) + put_all(5, [write_field("", t.key_type), write_field("", t.item_type)])
    elif pa.types.is_list(t):
        body = put(2, ARRAY) + put(5, write_field("", t.value_type))
    elif pa.types.is_struct(t):
        body = put(2, STRUCT) + put_all(5, (write_field(f.name, f.type) for f in t))
    else:
        body = put(2, next(kind for kind, plain in KINDS.items() if plain == t))
    return put(1, name) + body


def write_value(kind: str, value: Any) -> bytes:
    if kind == "integer":
        return put(3, struct.pack("<q", value))
    if kind == "float":
        return put(4, struct.pack("<d", value))
    if kind == "boolean":
        return put(5, value)
    return put_all(2, [value] if isinstance(value, str) else value)


def read_value(kind: str, message: Message) -> Any:
    if kind == "integer":
        return message.number(3)
    if kind == "float":
        return struct.unpack("<d", message.one(4) or bytes(8))[0]
    if kind == "boolean":
        return bool(message.number(5))
    return [text.decode() for text in message.fields[2]] if kind in ("strings", "columns") else message.text(2)


def write_property(p: Property) -> bytes:
    head = put(1, p.name) + put(2, p.description) + put(3, PROPERTY_TYPES.index(p.type) + 1)
    default = b"" if p.default is None else put(6, put(1, p.name) + write_value(p.type, p.default))
    return head + put(4, bool(p.required)) + put(5, bool(p.secret)) + default


def write_class(name: str, cls: type[CustomTransformation]) -> bytes:
    try:
        inspect.signature(cls).bind()
    except TypeError:
        raise UsageError(f"the constructor of {name} must take no arguments; use initialise_context") from None
    least, most = input_range(cls)
    summary = " ".join(inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0].split())
    properties = put_all(3, map(write_property, properties_of(cls))) + put(FREE_FORM, cls.properties is None)
    return put(1, name) + put(2, summary) + properties + put(4, least) + put(5, most)


def write_module(classes: Mapping[str, type[CustomTransformation]]) -> bytes:
    return put_all(1, (write_class(name, cls) for name, cls in classes.items()))


def read_request(request: Message, cls: type[CustomTransformation]) -> Runner:
    kinds = {p.name: p.type for p in properties_of(cls)}
    properties = json.loads(request.text(FREE_FORM) or "{}")
    properties |= {value.text(1): read_value(kinds[value.text(1)], value) for value in request.all(2)}
    where, inputs = Message(request.one(5)), request.all(3)
    context = Context(
        pipeline=where.text(1),
        domain=where.text(2),
        node=where.text(3),
        run_id=where.text(4),
        run_time=datetime(1970, 1, 1, tzinfo=timezone.utc) + timedelta(microseconds=where.number(5)),
        time_zone=where.text(6),
        files=Path(os.environ["WEFT_FILES"]) if "WEFT_FILES" in os.environ else None,
        input_names=[i.text(1) for i in inputs],
        schemas=[pa.schema(map(read_field, i.all(2))) for i in inputs],
    )
    output = [read_field(field) for field in request.all(4)]
    return Runner(cls, properties, context, pa.schema(output) if output else None)


def write_use(use: Use) -> bytes:
    order = (put(1, column) + put(2, descending) + put(3, nulls_last) for column, descending, nulls_last in use.order)
    return put_all(1, use.reads) + put_all(2, use.keys) + put_all(3, order)


def write_plan(runner: Runner) -> bytes:
    shape = 1 if runner.row_for_row and not runner.merges else 2
    head = put(1, shape) + put(2, ("batch", "key", "table").index(runner.by)) + put(5, runner.by == "key")
    outputs = (put(1, write_field(f.name, f.type)) for f in runner.schema)
    return head + put_all(3, map(write_use, runner.uses)) + put_all(4, outputs)
