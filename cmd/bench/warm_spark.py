"""A standalone Spark cluster on loopback, whose one driver runs both weft's jobs and the hand-written ones."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import udfs
from harness import HERE, ROOT, Timing, run_process

# The driver has a one-core executor on each of two workers.
CORES = 2
START_SECONDS = 300


@contextmanager
def started() -> Iterator[Path]:
    """Gives the folder of a new cluster, or of the one that WEFT_TEST_SPARK names."""
    if running := os.environ.get("WEFT_TEST_SPARK"):
        yield Path(running)
        return
    # Tests turn the optimising compiler off, which would flatter weft.
    env = {**os.environ, "WEFT_TEST_SPARK_JVM": "-XX:+UseParallelGC"}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name, tempfile.TemporaryFile() as log:
        command = [sys.executable, str(ROOT / "host/internal/spark/testcluster/cluster.py"), name]
        # It stops when its input is closed.
        with subprocess.Popen(command, env=env, stdin=subprocess.PIPE, stdout=log, stderr=log) as server:
            deadline = time.monotonic() + START_SECONDS
            while not (Path(name) / "master").exists():
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise SystemExit(f"Spark did not start:\n{log.read().decode(errors='replace')}")
                time.sleep(0.2)
            yield Path(name)


@contextmanager
def on_path() -> Iterator[None]:
    """Has spark-submit hand its scripts to the warm driver."""
    before = os.environ["PATH"]
    with started() as folder:
        os.environ["PATH"] = f"{folder / 'bin'}{os.pathsep}{before}"
        try:
            yield
        finally:
            os.environ["PATH"] = before


def by_hand(work: Path, inputs: dict[str, Path], sql: str, result: Path) -> Timing:
    """Writes a query's rows from PySpark, in a new session as a run of weft has. The query may call slug."""
    folder = work / "by-hand"
    folder.mkdir(exist_ok=True)
    script, properties = Path(shutil.copy(HERE / "by_hand.py", folder)), folder / "properties"
    # The driver puts the maker of sessions into the module of this name beside a script.
    (folder / "weft_backends.py").touch()
    properties.write_text("spark.master=local\n")
    shutil.rmtree(result, ignore_errors=True)
    request = {"inputs": inputs, "sql": sql, "result": result, "udfs": udfs.__file__}
    return run_process(
        ["spark-submit", "--properties-file", properties, script, json.dumps(request, default=str)], work
    )
