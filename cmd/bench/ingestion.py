"""A PostgreSQL table into Delta, against psql's own COPY of it to /dev/null, and the peak memory as it grows."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from deltalake import DeltaTable

from harness import Settings, Timing, connect, print_table, race, run_process, run_weft

PASSWORD = "loopback-only"
MOST_TIME, MOST_GROWTH = 1.5, 1.5

ORDERS = """
    create unlogged table orders_{rows} as select
        i as order_id,
        abs(hashint8extended(i, 1) % 1000000) as customer_id,
        (1 + abs(hashint8extended(i, 2) % 20))::int as quantity,
        (abs(hashint8extended(i, 3) % 100000) / 100.0)::numeric(12, 2) as price,
        nullif(abs(hashint8extended(i, 4) % 10), 0) / 7::float8 as weight,
        date '2020-01-01' + abs(hashint8extended(i, 5) % 1826)::int as day,
        timestamptz '2024-01-01 00:00Z' + i * interval '1.001 seconds' as changed,
        (array['open', 'paid', 'shipped', 'returned', null])[1 + abs(hashint8extended(i, 6) % 5)] as status,
        'buyer' || abs(hashint8extended(i, 7) % 100000000) || '@shop.example' as email
    from generate_series(1::bigint, {rows}) i"""
# Both PostgreSQL and DuckDB run this.
DIGEST = """
    select count(*), sum(order_id), sum(customer_id), sum(quantity * price), count(weight), max(weight),
        sum(day - date '2020-01-01'), sum(extract(microseconds from changed)::bigint), count(status),
        sum(length(email)), max(email)
    from {table}"""


def program(name: str) -> Path:
    """Looks where Debian puts PostgreSQL, and then on the PATH."""
    if found := sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{name}")):
        return found[-1]
    if path := shutil.which(name):
        return Path(path)
    raise SystemExit("PostgreSQL is not installed: see .ci/install")


@contextmanager
def server() -> Iterator[str]:
    """Runs a server on loopback, and gives its URL. PostgreSQL refuses to run as root."""
    user = "nobody" if os.geteuid() == 0 else None
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"postgres://weft:{PASSWORD}@127.0.0.1:{port}/postgres?sslmode=disable"
    with tempfile.TemporaryDirectory(prefix="weft-postgres-") as folder:
        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        flags = ["-Ddata", "-Uweft", "--pwfile=password", "-Ascram-sha-256", "-EUTF8", "--no-locale", "--no-sync"]
        subprocess.run([program("initdb"), *flags], cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)
        flags = ["-Ddata", "-h127.0.0.1", f"-p{port}", "-k", "", "-F", "--autovacuum=off", "--log_min_messages=panic"]
        with subprocess.Popen([program("postgres"), *flags], cwd=folder, user=user) as process:
            try:
                while subprocess.run([program("pg_isready"), "--quiet", "-d", url], check=False).returncode != 0:
                    if process.poll() is not None:
                        raise SystemExit("PostgreSQL did not start")
                    time.sleep(0.1)
                yield url
            finally:
                process.send_signal(signal.SIGQUIT)


def psql(url: str, statement: str) -> str:
    return subprocess.check_output([program("psql"), "-XAtq", url, "-c", statement], text=True).strip()


def check(settings: Settings, url: str, table: str) -> None:
    database = connect()
    database.read_parquet(DeltaTable(settings.work / "orders").file_uris()).create_view("loaded")
    ours = "|".join(map(str, database.sql(DIGEST.format(table="loaded")).fetchall()[0]))
    if ours != (theirs := psql(url, DIGEST.format(table=table))):
        raise SystemExit(f"{table} sums to {theirs}, and its copy to {ours}")


def measure(settings: Settings, url: str, rows: int) -> dict[str, Timing]:
    table = f"orders_{rows}"
    psql(url, ORDERS.format(rows=rows))
    psql(url, f"vacuum freeze {table}")

    def load() -> Timing:
        for folder in ("orders", ".weft"):
            shutil.rmtree(settings.work / folder, ignore_errors=True)
        return run_weft(settings, "ingest", table=table)

    copy: list[str | Path] = [program("psql"), "-X", url, "-o", os.devnull, "-c", f"copy {table} to stdout"]
    best = race(settings, {"weft": load, "psql": lambda: run_process(copy, settings.work)})
    check(settings, url, table)
    psql(url, f"drop table {table}")
    return best


def run(settings: Settings) -> None:
    settings = replace(settings, work=settings.work / "ingestion")
    settings.work.mkdir(exist_ok=True)
    sizes = [max(settings.rows // part, 1) for part in (10, 2, 1)]
    with server() as url:
        (settings.work / "weft.toml").write_text(f'[connections.bench]\nurl = "{url}"\n')
        results = [measure(settings, url, rows) for rows in sizes]
    ratios = [best["weft"].wall / best["psql"].wall for best in results]
    peaks = [(best["weft"].peak_bytes) / (1 << 20) for best in results]
    table = [
        [f"{rows:,}", f"{best['weft'].wall:.2f} ({best['weft'].cpu:.2f})", f"{best['psql'].wall:.2f}"]
        + [f"{ratio:.2f}", f"{peak:.0f}"]
        for rows, best, ratio, peak in zip(sizes, results, ratios, peaks, strict=True)
    ]
    print_table("PostgreSQL into Delta", ["rows", "weft's seconds (CPU)", "psql's", "times psql", "peak MiB"], table)
    if ratios[1] > MOST_TIME or peaks[2] > MOST_GROWTH * peaks[0]:
        raise SystemExit(f"over {MOST_TIME} times psql, or the peak grew over {MOST_GROWTH} times")
