"""One stream of the process protocol: its parts, its batches and its operations."""

import logging
import struct
from collections.abc import Iterator

import pyarrow as pa

from ._classes import Classes
from ._fit import whole
from ._frames import without_columns
from ._messages import Message, put, read_request, write_module, write_plan
from ._needs import UsageError, explain
from ._runner import BatchRowError, PastRowError, Runner
from .transformation import PropertyError

MESSAGE, BATCH, LOG, ERROR, DONE = 1, 2, 3, 4, 5
DESCRIBE, PLAN, OPEN, SIDE, PROCESS, FLUSH = 1, 2, 3, 4, 5, 6
BATCH_ROWS = 65536
MESSAGE_BYTES = 16 << 20
MOST_LOGS, LONGEST_LOG = 10_000, 1 << 16


def part(kind: int, *pieces: bytes | memoryview) -> bytes:
    size = sum(map(len, pieces))
    return b"".join([struct.pack("<II", kind, size), *pieces, bytes(-size % 8)])


def split(message: bytes) -> Iterator[memoryview]:
    at = 0
    while at < len(message):
        (size,) = struct.unpack_from("<I", message, at + 4)
        yield memoryview(message)[at + 8 : at + 8 + size]
        at += 8 + size + -size % 8


def read_batch(data: memoryview, runner: Runner) -> tuple[int, pa.Table, tuple[int, ...]]:
    input, rows, count = struct.unpack_from("<III", data)
    groups, stream = struct.unpack_from(f"<{count}i", data, 16), data[16 + 4 * (count + count % 2) :]
    schema = pa.schema([runner.context.schemas[input].field(c) for c in runner.uses[input].reads])
    if not schema:
        return input, without_columns(rows), groups
    columns = pa.ipc.open_stream(pa.py_buffer(stream)).read_next_batch().columns
    return input, pa.Table.from_batches([pa.RecordBatch.from_arrays(columns, schema=schema)]), groups


def write_batch(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_batch(pa.RecordBatch.from_arrays([whole(c) for c in table.columns], schema=table.schema))
    return part(BATCH, struct.pack("<IIII", 0, table.num_rows, 0, 0), memoryview(sink.getvalue()))


class Logs(logging.Handler):
    """Keeps what is logged until the operation is answered. A child has only one under way."""

    def __init__(self) -> None:
        super().__init__()
        self.parts: list[bytes] = []

    def emit(self, record: logging.LogRecord) -> None:
        level = min(max(record.levelno // 10 - 1, 0), 3)
        if len(self.parts) < MOST_LOGS:
            self.parts.append(part(LOG, put(1, level) + put(2, self.format(record)[:LONGEST_LOG])))
        elif len(self.parts) == MOST_LOGS:
            self.parts.append(part(LOG, put(1, 2) + put(2, f"only {MOST_LOGS} entries of one call are logged")))

    def take(self) -> bytes:
        parts, self.parts = self.parts, []
        return b"".join(parts)


class Instance:
    runner: Runner

    def __init__(self, classes: Classes, logs: Logs) -> None:
        self.classes, self.logs = classes, logs

    def answer(self, request: bytes) -> Iterator[bytes]:
        call, *rest = split(request)
        pending: list[bytes] = []
        size, last = 0, part(DONE)
        try:
            for piece in self.operate(struct.unpack_from("<I", call)[0], rest):
                pending.append(piece)
                size += len(piece)
                if size > MESSAGE_BYTES:
                    yield b"".join(pending)
                    pending, size = [], 0
        except (Exception, SystemExit, KeyboardInterrupt) as error:
            pending, last = [], part(ERROR, self.write_error(error))
        yield b"".join([*pending, self.logs.take(), last])

    def operate(self, op: int, parts: list[memoryview]) -> Iterator[bytes]:
        if op == DESCRIBE:
            names = [bytes(name).decode() for name in parts]
            yield part(MESSAGE, write_module({n: self.classes.get(n) for n in names} or self.classes.listed))
        elif op in (PLAN, OPEN):
            request = Message(bytes(parts[0]))
            self.runner = read_request(request, self.classes.get(request.text(1)))
            if op == PLAN:
                yield part(MESSAGE, write_plan(self.runner))
        elif op == SIDE:
            self.runner.side(*read_batch(parts[0], self.runner)[:2])
        elif op == PROCESS:
            batches = [read_batch(data, self.runner) for data in parts]
            tables, groups = {i: table for i, table, _ in batches}, {i: bounds for i, _, bounds in batches}
            yield from map(write_batch, self.runner.process(tables, groups))
        elif op == FLUSH:
            for table in self.runner.flush():
                yield from (write_batch(table.slice(at, BATCH_ROWS)) for at in range(0, table.num_rows, BATCH_ROWS))
        else:
            raise UsageError(f"the Python SDK has no operation {op}")

    def write_error(self, error: BaseException) -> bytes:
        if isinstance(error, PropertyError):
            return put(1, str(error)) + put(4, error.name)
        if isinstance(error, PastRowError):
            return put(1, str(error))
        if isinstance(error, BatchRowError):
            return put(1, str(error)) + put(2, error.row) + put(3, error.input)
        return put(1, explain(error, self.classes.folder))
