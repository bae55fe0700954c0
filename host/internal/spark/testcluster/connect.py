"""Runs a Spark Connect server on loopback, which computes within its own process.

Usage: connect.py FOLDER. Its URL is in FOLDER/master once it listens, and its process id in FOLDER/pid.
It stops when its input ends.
"""

import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

HOST = "127.0.0.1"


def end_with_input() -> None:
    sys.stdin.read()
    os.killpg(os.getpid(), signal.SIGKILL)


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


def main(folder: Path) -> None:
    if os.getpgrp() != os.getpid():
        os.setpgid(0, 0)
    threading.Thread(target=end_with_input, daemon=True).start()
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    # The spark-submit on the PATH may be the stand-in of cluster.py.
    command = [str(Path(shutil.which("spark-class") or ".").with_name("spark-submit")), "--master", "local[2]"]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer"]
    for setting in (
        f"connect.grpc.binding.address={HOST}",
        f"connect.grpc.binding.port={port}",
        "driver.extraJavaOptions=-XX:TieredStopAtLevel=1",
        "sql.shuffle.partitions=3",
        "ui.enabled=false",
    ):
        command += ["--conf", "spark." + setting]
    env = {**os.environ, "SPARK_LOCAL_IP": HOST, "LC_ALL": "C.UTF-8", "SPARK_LOCAL_DIRS": str(folder)}
    server = subprocess.Popen([*command, "spark-internal"], stdin=subprocess.DEVNULL, cwd=folder, env=env)
    while server.poll() is None and not is_listening(port):
        time.sleep(0.1)
    if server.poll() is None:
        (folder / "pid").write_text(str(server.pid))
        (folder / "master.new").write_text(f"sc://{HOST}:{port}")
        (folder / "master.new").rename(folder / "master")
    server.wait()
    os.killpg(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
