"""Runs on Spark's executors: starts `weft worker` for a task, and passes Arrow to and from it.

protocol.go has the other side. One thread does all, without waiting on either pipe, so that
neither process can block the other and nothing reads Spark's input once the task has ended.
"""

import base64
import contextlib
import errno
import itertools
import json
import os
import selectors
import shutil
import stat
import struct
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from typing import IO, Any

import pyarrow as pa

MESSAGE, BATCH, ERROR, DONE = 1, 2, 4, 5
PART_HEADER = "<II"
BATCH_HEADER = "<IIII"
BATCH_BYTES = 8 << 20
PIPE_BYTES = 1 << 20
MEMORY_PER_CORE = 512 << 20
GRACE_SECONDS = 2

Batches = Iterator[pa.RecordBatch]


def mapper(common: bytes, task: bytes) -> Callable[[Batches], Batches]:
    """Returns the function for mapInArrow. The last column of its input numbers the partition."""

    def run(batches: Batches) -> Batches:
        batches = (batch for batch in batches if batch.num_rows > 0)
        first = next(batches, None)
        if first is not None:
            partition = first.column(first.num_columns - 1)[0].as_py()
            yield from work(json.loads(common), task, partition, itertools.chain([first], batches))

    return run


def work(job: dict[str, Any], chain: bytes, partition: int, batches: Batches) -> Batches:
    from pyspark import SparkFiles, TaskContext

    context = TaskContext.get()
    cores = max(int(context.cpus()), 1) if context else 1
    memory = job["memory"] or cores * MEMORY_PER_CORE
    folders = (os.environ.get("SPARK_LOCAL_DIRS") or tempfile.gettempdir()).split(",")
    with (
        tempfile.TemporaryDirectory(prefix="weft-", dir=folders[partition % len(folders)]) as own,
        tempfile.TemporaryFile(dir=own) as log,
    ):
        shared = private(os.path.join(folders[0], f"weft-{os.getuid()}")) or own
        hello = {
            "common": job,
            "chain": base64.b64encode(chain).decode(),
            "partition": partition,
            "limits": {"cores": cores, "memory": memory, "scratch": own, "shared": shared},
            "paths": {name: SparkFiles.get(name) for name in [job["setup"], *job["files"]]},
        }
        # The extra thread serves the pipes, and the timers that stop a plugin.
        limits = {"GOMAXPROCS": str(cores + 1), "GOMEMLIMIT": str(memory)}
        process = start(executable(SparkFiles.get(job["binary"]), shared), limits, log)
        try:
            yield from exchange(process, parts(json.dumps(hello).encode(), batches), log)
        finally:
            stop(process)


def private(folder: str) -> str | None:
    """Makes a folder for code that tasks will run. It is of no use if another user has made it, or can write in it."""
    with contextlib.suppress(FileExistsError):
        os.mkdir(folder, 0o700)
    info = os.lstat(folder)
    return folder if stat.S_ISDIR(info.st_mode) and info.st_uid == os.getuid() and not info.st_mode & 0o022 else None


def executable(path: str, shared: str) -> str:
    """Returns the path of a file that may be run. Other tasks may be doing the same."""
    if not os.access(path, os.X_OK):
        with contextlib.suppress(PermissionError):
            os.chmod(path, 0o755)
    if os.access(path, os.X_OK):
        return path
    copy = os.path.join(shared, os.path.basename(path))
    if not os.path.exists(copy):
        partial = f"{copy}.{os.getpid()}"
        shutil.copyfile(path, partial)
        os.chmod(partial, 0o700)
        os.replace(partial, copy)
    return copy


def start(binary: str, limits: dict[str, str], log: IO[bytes]) -> "subprocess.Popen[bytes]":
    deadline = time.monotonic() + GRACE_SECONDS
    while True:
        try:
            return subprocess.Popen(
                [binary, "worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                bufsize=0,
                env=os.environ | limits,
            )
        except OSError as error:
            # A process that the executor forked while it fetched the file may still hold it open.
            if error.errno == errno.ETXTBSY and time.monotonic() < deadline:
                time.sleep(0.05)
                continue
            system = os.uname()
            raise RuntimeError(
                f"an executor cannot start weft ({error.strerror}): set the cluster's "
                f"worker_binary to a build for {system.sysname} on {system.machine}"
            ) from None


def stop(process: "subprocess.Popen[bytes]") -> None:
    """Ends a worker, after a moment for it to stop its own children."""
    assert process.stdin and process.stdout
    process.stdin.close()
    process.stdout.close()
    process.terminate()
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(GRACE_SECONDS)
    process.kill()
    process.wait()


def parts(hello: bytes, batches: Batches) -> Iterator[memoryview]:
    """Yields all that a worker is sent, in pieces."""
    yield memoryview(struct.pack(PART_HEADER, MESSAGE, len(hello)) + hello + bytes(-len(hello) % 8))
    for whole in batches:
        for batch in slices(whole.select(range(whole.num_columns - 1)), whole.num_rows):
            yield from batch_part(*batch)
    yield memoryview(struct.pack(PART_HEADER, DONE, 0))


def slices(batch: pa.RecordBatch, rows: int) -> Iterator[tuple[pa.RecordBatch, int]]:
    if rows > 1 and batch.nbytes > BATCH_BYTES:
        yield from slices(batch.slice(0, rows // 2), rows // 2)
        yield from slices(batch.slice(rows // 2), rows - rows // 2)
    else:
        yield batch, rows


def batch_part(batch: pa.RecordBatch, rows: int) -> Iterator[memoryview]:
    head, body = struct.pack(BATCH_HEADER, 0, rows, 0, 0), memoryview(b"")
    if batch.num_columns > 0:
        schema = pa.schema([field.with_type(narrow(field.type)) for field in batch.schema])
        if schema != batch.schema:
            batch = batch.cast(schema)
        head, body = head + schema.serialize().to_pybytes(), memoryview(batch.serialize())
    yield memoryview(struct.pack(PART_HEADER, BATCH, len(head) + len(body)) + head)
    yield body


def narrow(kind: pa.DataType) -> pa.DataType:
    """Returns a type without the wide offsets that a cluster may be set to use."""
    if pa.types.is_map(kind):
        return pa.map_(narrow(kind.key_type), narrow(kind.item_type))
    if pa.types.is_list(kind):
        return pa.list_(kind.value_field.with_type(narrow(kind.value_type)))
    if pa.types.is_struct(kind):
        return pa.struct([field.with_type(narrow(field.type)) for field in kind])
    if pa.types.is_large_string(kind):
        return pa.string()
    return pa.binary() if pa.types.is_large_binary(kind) else kind


def exchange(process: "subprocess.Popen[bytes]", sending: Iterator[memoryview], log: IO[bytes]) -> Batches:
    import fcntl  # not at the top, since the driver loads this file too, and may be on Windows

    assert process.stdin and process.stdout
    to_worker, from_worker = process.stdin.fileno(), process.stdout.fileno()
    os.set_blocking(to_worker, False)
    for pipe in (to_worker, from_worker):
        with contextlib.suppress(OSError, AttributeError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    unsent = memoryview(b"")
    with selectors.DefaultSelector() as selector:
        selector.register(from_worker, selectors.EVENT_READ)
        selector.register(to_worker, selectors.EVENT_WRITE)
        while True:
            if any(key.fd == from_worker for key, _ in selector.select()):
                # A worker writes each part whole, whatever it is sent meanwhile.
                kind, size = struct.unpack(PART_HEADER, read(process, struct.calcsize(PART_HEADER), log))
                content = read(process, size + -size % 8, log).slice(0, size)
                if kind == DONE:
                    return
                if kind == ERROR:
                    raise RuntimeError(content.to_pybytes().decode(errors="replace"))
                yield pa.ipc.open_stream(content.slice(struct.calcsize(BATCH_HEADER))).read_next_batch()
            elif unsent:
                try:
                    unsent = unsent[os.write(to_worker, unsent) :]
                except BlockingIOError:
                    continue
                except BrokenPipeError:
                    selector.unregister(to_worker)  # its output says why
            elif (piece := next(sending, None)) is not None:
                unsent = piece
            else:
                selector.unregister(to_worker)


def read(process: "subprocess.Popen[bytes]", size: int, log: IO[bytes]) -> pa.Buffer:
    assert process.stdout
    buffer = pa.allocate_buffer(size)
    unfilled = memoryview(buffer)
    while unfilled:
        count = os.readv(process.stdout.fileno(), [unfilled])
        if count == 0:
            raise RuntimeError(epitaph(process, log))
        unfilled = unfilled[count:]
    return buffer


def epitaph(process: "subprocess.Popen[bytes]", log: IO[bytes]) -> str:
    status = process.wait()
    log.seek(0)
    words = " ".join(log.read(600).decode(errors="replace").split())
    if status < 0:
        return f"weft's worker was killed by signal {-status}, perhaps for want of memory {words}"
    return (
        f"weft's worker ended with status {status} (a cluster's worker_binary must be the same "
        f"release as the client): {words}"
    )
