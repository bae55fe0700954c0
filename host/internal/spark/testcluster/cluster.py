"""Runs a standalone Spark cluster on loopback, and one driver that runs the script of every `spark-submit` stand-in.

Usage: cluster.py FOLDER. When FOLDER/master appears, put FOLDER/bin first on the PATH. It stops when its input ends.
"""

import importlib.util
import json
import os
import re
import shlex
import shutil
import signal
import socket
import socketserver
import subprocess
import sys
import threading
import time
import traceback
import uuid
from pathlib import Path
from typing import Any

FOLDER = Path(sys.argv[1]).resolve()
# Tests are short, so the optimising compiler would cost more than it saves. A benchmark gives its own options.
JVM = os.environ.get("WEFT_TEST_SPARK_JVM", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -XX:ReservedCodeCacheSize=256m")
LOCK = threading.Lock()

STAND_IN = """import json, os, socket, sys
with socket.socket(socket.AF_UNIX) as s:
    s.connect(sys.argv[1])
    s.sendall(json.dumps(sys.argv[3:]).encode() + b"\\n")
    answer = s.makefile().read()
if answer == "elsewhere":
    os.execv(sys.argv[2], sys.argv[2:])
sys.exit(None if answer == "done" else answer or "Error: the shared driver has gone")
"""


def daemon(name: str, *args: str) -> subprocess.Popen[bytes]:
    with open(FOLDER / f"{name}.log", "wb") as log:
        command = ["spark-class", *args, "--host", "127.0.0.1", "--webui-port", "0"]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def start_cluster() -> str:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url, deploy = f"spark://127.0.0.1:{port}", "org.apache.spark.deploy."
    master = daemon("master", deploy + "master.Master", "--port", str(port))
    while "ALIVE" not in (FOLDER / "master.log").read_text():
        if master.poll() is not None:
            raise RuntimeError("the master did not start: " + (FOLDER / "master.log").read_text())
        time.sleep(0.1)
    # The shared driver takes one core of each, which leaves one for an application that a test really submits.
    offer = ["--cores", "2", "--memory", "4g", url]
    workers = [daemon(n, deploy + "worker.Worker", "--work-dir", str(FOLDER / n), *offer) for n in ("one", "two")]
    (FOLDER / "workers").write_text(",".join(str(worker.pid) for worker in workers))
    return url


def start_driver(master: str) -> Any:
    from pyspark.sql import SparkSession

    settings = {
        "cores.max": "2",
        "driver.extraJavaOptions": JVM,
        "driver.host": "127.0.0.1",
        "driver.memory": "3g",
        "executor.cores": "1",
        "executor.extraJavaOptions": JVM,
        "executor.memory": "1500m",
        "locality.wait": "0",
        "log.level": "WARN",
        "scheduler.mode": "FAIR",
        # Otherwise each session has its own class loader and Python workers.
        "sql.artifact.isolation.enabled": "false",
        "sql.codegen.cache.maxEntries": "2000",
        "sql.shuffle.partitions": "3",
        "sql.ui.retainedExecutions": "10",
        "sql.warehouse.dir": str(FOLDER / "warehouse"),
        "ui.enabled": "false",
        "ui.showConsoleProgress": "false",
    }
    builder = SparkSession.builder.master(master).config(map={"spark." + k: v for k, v in settings.items()})
    spark: Any = builder.getOrCreate()
    add_file = spark.sparkContext.addFile

    def keep_and_add(path: str) -> None:
        """A file that is added and then removed would fail every later task."""
        with LOCK:
            if not (kept := FOLDER / "files" / Path(path).name).exists():
                add_file(str(shutil.copy(path, kept)))

    spark.sparkContext.addFile = keep_and_add
    while spark.sparkContext._jsc.sc().getExecutorIds().size() < 2:
        time.sleep(0.1)
    spark.range(2).mapInArrow(lambda batches: batches, "id long").collect()
    return spark


def load(path: Path) -> Any:
    spec = importlib.util.spec_from_file_location(path.stem, path)
    assert spec and spec.loader
    module = sys.modules[path.stem] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def read_properties(path: str) -> dict[str, str]:
    def unescape(text: str) -> str:
        return re.sub(r"(\\u[0-9a-f]{4})+", lambda units: json.loads(f'"{units[0]}"'), text)

    pairs = (line.split("=") for line in Path(path).read_text().splitlines())
    return {unescape(key): unescape(value) for key, value in pairs}


def submit(spark: Any, args: list[str]) -> str:
    """Runs a script in a session of its own, unless it is meant for another cluster."""
    settings = read_properties(args[args.index("--properties-file") + 1])
    if not settings["spark.master"].startswith(("local", spark.sparkContext.master)):
        return "elsewhere"

    def borrow() -> Any:
        session = spark.newSession()
        session.stop = lambda: None
        session.sparkContext.setLocalProperty("spark.scheduler.pool", str(uuid.uuid4()))
        for key, value in settings.items():
            if key.startswith("spark.sql.") and session.conf.isModifiable(key):
                session.conf.set(key, value)
        return session

    script, address = Path(args[-2]), args[-1]
    with LOCK:
        load(script.with_name("weft_backends.py")).submitted_session = borrow
        driver = load(script)
    driver.main(address)
    return "done"


def serve(spark: Any) -> None:
    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            try:
                answer = submit(spark, json.loads(self.rfile.readline()))
            except Exception:
                answer = traceback.format_exc()
            self.wfile.write(answer.encode())

    server = socketserver.ThreadingUnixStreamServer(str(FOLDER / "socket"), Handler)
    stand_in = [sys.executable, "-ISc", STAND_IN, str(FOLDER / "socket"), str(shutil.which("spark-submit"))]
    (FOLDER / "bin/spark-submit").write_text(f'#!/bin/sh\nexec {shlex.join(stand_in)} "$@"\n')
    (FOLDER / "bin/spark-submit").chmod(0o755)
    (FOLDER / "master.new").write_text(spark.sparkContext.master)
    (FOLDER / "master.new").rename(FOLDER / "master")
    server.serve_forever()


def end_all() -> None:
    os.killpg(os.getpid(), signal.SIGKILL)


def end_with_input() -> None:
    sys.stdin.read()
    end_all()


def main() -> None:
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    threading.Thread(target=end_with_input, daemon=True).start()
    for name in ("bin", "files", "scratch"):
        (FOLDER / name).mkdir(parents=True)
    os.chdir(FOLDER)
    os.environ.update(
        LC_ALL="C.UTF-8",
        PYSPARK_PYTHON=sys.executable,
        SPARK_DAEMON_JAVA_OPTS=JVM + " -Dspark.master.rest.enabled=false -Dspark.deploy.maxExecutorRetries=-1",
        SPARK_DAEMON_MEMORY="512m",
        SPARK_LOCAL_DIRS=str(FOLDER / "scratch"),
        SPARK_LOCAL_IP="127.0.0.1",
    )
    try:
        serve(start_driver(start_cluster()))
    except BaseException:
        traceback.print_exc()
    end_all()


if __name__ == "__main__":
    main()
