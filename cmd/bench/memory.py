"""Each spilling operator on ten times its memory: the peak resident size, and how the time grows with the rows."""

import sys
from pathlib import Path

import data
from harness import ROOT, Settings, Timing, connect, print_table, quoted, run_process, run_weft

MEMORY = 256 << 20
ROW_BYTES = 1024
ROWS = 10 * MEMORY // ROW_BYTES
MOST_PEAK, MOST_GROWTH = 1.5, 7

NUMBERED = "select id, text, row_number() over (partition by hot order by id) from wide"
# What each job must write, given the table `wide`.
EXPECTED = {
    "sort": "select id, k, text from wide",
    "aggregate": "select text, 1::bigint, id from wide",
    "count_distinct": "select hot, count(*) from wide group by hot",
    "distinct": "select k, text from wide",
    "join": "select id, text, id, text from wide",
    "per_key": NUMBERED,
    "window": NUMBERED,
}


def wide(settings: Settings, rows: int) -> Path:
    """Rows of a KiB whose texts all differ. Half of them have one value of `hot`."""
    columns = f"""
        i as id,
        pick(i, 1, 1000000000) as k,
        if(i % 2 = 0, 0, pick(i, 2, 1000)) as hot,
        repeat(md5(i::varchar), {ROW_BYTES // 32}) as text"""
    # With its default row groups, DuckDB puts these texts in pages of 100 MiB.
    return data.table(settings, "wide", rows, columns)


def check(job: str, source: Path, result: Path) -> None:
    """Compares a count and a sum of hashes, which needs no memory, and the order of a sort."""
    database = connect()
    database.sql(f"create view wide as from {quoted(source)}")
    database.sql(f"create view result as from {quoted(result)}")
    digests = [
        database.sql(f"select count(*), sum(hash(*columns(*))) from ({query})").fetchall()
        for query in ("from result", EXPECTED[job])
    ]
    if digests[0] != digests[1]:
        raise SystemExit(f"{job}: {result} has the wrong rows")
    if job == "sort" and database.sql("select k < lag(k) over () as falls from result qualify falls").fetchone():
        raise SystemExit(f"{job}: {result} is out of order")


def measure(settings: Settings, job: str, rows: int) -> Timing:
    source = wide(settings, rows)
    flags = [f"--memory={MEMORY}", f"--spill-dir={settings.work / 'spill'}"]
    timing = run_weft(settings, f"memory_{job}", flags, wide=source)
    check(job, source, settings.work / "weft.parquet")
    return timing


def add_plugin(settings: Settings) -> None:
    module = settings.work / "probe.wasm"
    build = ["env", "GOOS=wasip1", "GOARCH=wasm", "go", "build", "-buildmode=c-shared"]
    run_process([*build, "-o", module, "./host/internal/plugin/testdata/probe"], ROOT)
    run_process([settings.weft, "plugin", "add", module, "--domain=default"], settings.work)


def run(settings: Settings) -> None:
    add_plugin(settings)
    table, missed = [], []
    for job in EXPECTED:
        small, large = (measure(settings, job, rows) for rows in (ROWS // 5, ROWS))
        peak, growth = max(small.peak_bytes, large.peak_bytes) / MEMORY, large.wall / small.wall
        times = [f"{t.wall:.1f} ({t.cpu:.1f})" for t in (small, large)]
        table.append([job, f"{peak:.2f}", *times, f"{growth:.1f} ({large.cpu / small.cpu:.1f})"])
        print(*table[-1], sep=" | ", file=sys.stderr, flush=True)
        if peak >= MOST_PEAK or growth > MOST_GROWTH:
            missed.append(job)
    header = ["operator", "peak RSS / limit", "seconds (CPU) for 0.5 GiB", "for 2.5 GiB", "growth in time (CPU)"]
    print_table("Larger than memory: --memory 256MiB", header, table)
    if missed:
        raise SystemExit(f"over {MOST_PEAK} times the memory or {MOST_GROWTH} times the time: {', '.join(missed)}")
