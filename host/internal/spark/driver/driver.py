"""weft's Spark driver. It obeys commands, one line of JSON each, until weft hangs up."""

import base64
import json
import os
import queue
import shutil
import socket
import sys
import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

import weft_backends as backends

Reply = dict[str, Any]
WATCH_SECONDS = 0.5

# Spark may compute a view twice in one query, as when it samples for a sort. This marks each pass over a partition.
PASS = "CASE WHEN monotonically_increasing_id() & 8589934591 = 0 THEN spark_partition_id() END AS _pass"


class Interpreter:
    """Each public method is a command."""

    def __init__(self, backend: backends.Backend, patience: float, send: Callable[[Reply], None]) -> None:
        self._backend, self._spark, self._patience, self._send = backend, backend.spark, patience, send
        self._mapper: Callable[[bytes], Any] | None = None

    def slots(self) -> Reply:
        return {"slots": self._backend.slots(self._patience)}

    def ship(self, path: str) -> None:
        self._backend.ship(path)

    def prepare(self, source: str, common: str | None) -> None:
        # What is defined under the name of no real module is pickled by value, so executors need not have the source.
        scope: dict[str, Any] = {"__name__": "weft_mapper"}
        exec(compile(source, "weft_mapper.py", "exec"), scope)
        shared = base64.b64decode(common or "")
        self._mapper = lambda task: scope["mapper"](shared, task)

    def query(self, view: str, sql: str, names: list[str]) -> None:
        rows = self._spark.sql(sql)
        (rows.toDF(*names) if names else rows.select()).createOrReplaceTempView(view)

    def parquet(self, view: str, paths: list[str], schema: str, names: list[str]) -> None:
        if paths:
            # A recursive lookup is what turns off the discovery of partitions.
            exact = {"recursiveFileLookup": "true", "ignoreMissingFiles": "false", "ignoreCorruptFiles": "false"}
            reader = self._spark.read.options(**exact)
            # As weft's own reader does, whatever the cluster's defaults are.
            reader = reader.option("parquet.page.verify-checksum.enabled", "true")
            reader = reader.option("datetimeRebaseMode", "CORRECTED")
            rows = reader.schema(schema or "struct<>").format("parquet").load(paths)
        else:
            rows = self._spark.createDataFrame([], schema or "struct<>")
        rows.toDF(*names).createOrReplaceTempView(view)

    def map(self, view: str, source: str, task: str | None, schema: str) -> None:
        if self._mapper is None:
            raise ValueError("no mapper has been prepared")
        function = self._mapper(base64.b64decode(task or ""))
        self._spark.table(source).mapInArrow(function, schema or "struct<>").createOrReplaceTempView(view)

    def observe(self, view: str, source: str, count: str = "count(1)") -> None:
        from pyspark.sql.functions import expr

        # A name, unlike an Observation, can be used again and is never waited for.
        metrics = expr(f"{count} AS rows"), expr("collect_list(_pass) AS passes")
        rows = self._spark.sql(f"SELECT *, {PASS} FROM {source}").observe(view, *metrics)
        rows.drop("_pass").createOrReplaceTempView(view)

    def collect(self, view: str) -> Reply:
        finished, self._backend.stages = threading.Event(), {}
        watcher = threading.Thread(target=self._watch, args=(finished,), daemon=True)
        watcher.start()
        try:
            rows = self._spark.table(view)
            values = [None if row[0] is None else base64.b64encode(row[0]).decode() for row in rows.collect()]
        finally:
            finished.set()
            watcher.join()
        observed = {
            name: count * len(set(passes)) // len(passes) if passes else count
            for name, (count, passes) in self._backend.observed(rows).items()
        }
        return {"values": values, "observed": observed}

    def _watch(self, finished: threading.Event) -> None:
        """Reports progress, and ends a wait for executors, which Spark itself would never do."""
        served = time.monotonic()
        while not finished.wait(WATCH_SECONDS):
            self._send({"tasks": self._backend.tasks()})
            if not self._backend.starved():
                served = time.monotonic()
            elif time.monotonic() - served > self._patience:
                self._send({"fatal": backends.no_executor(self._patience)})
                return


class Conversation:
    """Commands run on a thread of their own, so that the first thread is free to see weft hang up."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection, self._sending = connection, threading.Lock()
        self._commands: queue.SimpleQueue[Reply | None] = queue.SimpleQueue()
        self._backend: backends.Backend | None = None

    def run(self) -> None:
        threading.Thread(target=self._obey, daemon=True).start()
        try:
            for line in self._connection.makefile("rb"):
                if line.endswith(b"\n"):
                    self._commands.put(json.loads(line))
        except ConnectionError:
            pass
        self._commands.put(None)
        if self._backend:
            self._backend.stop()

    def _send(self, reply: Reply) -> None:
        with self._sending:
            try:
                self._connection.sendall(json.dumps(reply).encode() + b"\n")
            except OSError:
                pass  # weft has gone, as run is about to see

    def _open(self, name: str, remote: str, settings: dict[str, str], patience: float) -> Interpreter:
        if remote:
            from weft_connect import Connected

            self._backend = Connected(remote, patience)
        else:
            self._backend = backends.Submitted(name)
        self._backend.configure(settings)
        return Interpreter(self._backend, patience, self._send)

    def _obey(self) -> None:
        if not (opening := self._commands.get()):
            return
        try:
            interpreter = self._open(**opening["with"])
        except backends.Unusable as error:
            self._send({"fatal": str(error), "trace": traceback.format_exc()})
            return
        except Exception as error:
            self._send({"fatal": "Spark did not start: " + backends.gist(str(error)), "trace": traceback.format_exc()})
            return
        self._send({})
        while command := self._commands.get():
            try:
                reply = getattr(interpreter, command["do"])(**command["with"]) or {}
            except Exception as error:
                reply = self._explain(error)
            self._send(reply)

    def _explain(self, error: Exception) -> Reply:
        assert self._backend
        try:
            trace = traceback.format_exc()
            if isinstance(error, backends.Unusable):
                return {"fatal": str(error), "trace": trace}
            return {"failure": self._backend.failure(error), "trace": trace}
        except backends.Unusable as reason:
            return {"fatal": str(reason), "trace": trace}
        except Exception:
            return {"lost": True}  # even the error cannot be read


def connect(address: str) -> socket.socket:
    """The address is a Unix socket, or a file with a port and a token."""
    if os.path.isfile(address):
        with open(address) as file:
            port, token = file.read().split()
        connection = socket.create_connection(("127.0.0.1", int(port)))
        connection.sendall(token.encode())
        return connection
    connection = socket.socket(socket.AF_UNIX)
    connection.connect(address)
    return connection


def main(address: str) -> None:
    with connect(address) as connection:
        Conversation(connection).run()


if __name__ == "__main__":
    try:
        main(sys.argv[1])
    except Exception:
        traceback.print_exc()
    # If weft was killed, nobody else removes the folder that it made for this script.
    if os.path.basename(folder := os.path.dirname(sys.argv[1])).startswith("weft-spark-"):
        shutil.rmtree(folder, ignore_errors=True)
    sys.stderr.flush()
    os._exit(0)  # a thread may still be waiting for Spark
