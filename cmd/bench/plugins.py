"""A plugin's kernel against native Go and against Python UDFs, on rows that are already in memory."""

import re
import subprocess

from harness import ROOT, THREADS, Settings, connect, print_table, race, run_here

# A per-value UDF is timed on fewer rows; its rate does not depend on how many.
UDF_ROWS = 500_000


def go_rates(settings: Settings, benchmark: str) -> dict[str, float]:
    """Runs a Go benchmark of the sandbox, and returns the best rate of each of its parts in million rows a second."""
    # Many short samples, so that each part meets a moment when the machine is quiet.
    samples = ["-benchtime=100ms", f"-count={10 * settings.repeat}"]
    command = ["go", "test", "-run=^$", f"-bench=^{benchmark}$", f"-cpu={THREADS}", *samples]
    done = subprocess.run([*command, "./host/internal/plugin/wasm"], cwd=ROOT, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(done.stdout + done.stderr)
    rates: dict[str, float] = {}
    for part, rate in re.findall(rf"^{benchmark}/(\w+)\S*\s.*?([\d.]+) Mrows/s", done.stdout, re.MULTILINE):
        rates[part] = max(rates.get(part, 0), float(rate))
    return rates


def net(price: float, quantity: float, discount: float) -> float:
    return price * quantity * (1 - discount)


def duckdb_rate(settings: Settings) -> float:
    database = connect()
    database.sql(f"create table t as select i / 7 as p, i / 11 as q, 1 / (i + 2) as d from range({UDF_ROWS}) r(i)")
    database.create_function("net", net)
    query = "select sum(net(p, q, d)) from t"
    best = race(settings, {"udf": lambda: run_here(lambda: database.sql(query).fetchall())})
    return UDF_ROWS / 1e6 / best["udf"].wall


def run(settings: Settings) -> None:
    go = go_rates(settings, "BenchmarkNumeric")
    rates = {
        "Go plugin, as shipped (deadline on)": go["fuel"],
        "Go plugin without the fuel guard": go["nofuel"],
        "native Go": go["native"],
        "DuckDB, per-value Python UDF": duckdb_rate(settings),
    }
    print_table(
        "A numeric kernel: price * quantity * (1 - discount)",
        ["runs as", "million rows a second", "the plugin's time, as a multiple"],
        [[name, f"{rate:.1f}", f"{rate / go['fuel']:.3f}"] for name, rate in rates.items()],
    )
