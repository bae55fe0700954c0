"""Starts and times processes from a small one, since a child's peak memory starts at its parent's."""

import json
import os
import subprocess
import sys
import tempfile
import time
from functools import cache


@cache
def server() -> subprocess.Popen[str]:
    return subprocess.Popen([sys.executable, "-S", __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run(command: list[str], folder: str) -> tuple[float, float, int]:
    """Returns a command's seconds, CPU seconds and peak bytes, and stops the benchmark if it fails."""
    requests, answers = server().stdin, server().stdout
    assert requests and answers
    print(json.dumps([command, folder, dict(os.environ)]), file=requests, flush=True)
    failure, wall, cpu, peak = json.loads(answers.readline())
    if failure is not None:
        raise SystemExit(f"{' '.join(command)} failed:\n{failure}")
    return wall, cpu, peak


def serve() -> None:
    for line in sys.stdin:
        command, folder, env = json.loads(line)
        with tempfile.TemporaryFile() as out:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=out)
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            failure = out.read().decode(errors="replace") if process.returncode else None
        print(json.dumps([failure, wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024]), flush=True)


if __name__ == "__main__":
    serve()
