"""Merges into a Delta table, against DuckDB rewriting the same rows through an anti join."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median

from deltalake import DeltaTable

import data
from harness import Settings, Timing, connect, print_table, quoted, race, run_here, run_weft

PARTITIONS = 100
SMALL_RUNS, SMALL_ROWS = 500, 100
END = "timestamptz '9999-12-31 23:59:59+00'"
FIRST, LATER = "timestamptz '2024-01-01 00:00:00+00'", "timestamptz '2024-06-01 00:00:00+00'"

# What a table must hold after the merge, given `stored` and `changes`.
REWRITES = {
    1: "from stored anti join changes using (id) union all by name from changes",
    2: f"""
        from stored anti join changes using (id)
        union all by name
        select stored.* replace (false as ziw_active, changes.seen - interval 1 second as ziw_target_end_timestamp)
        from stored join changes using (id)
        union all by name
        select *, true as ziw_active, seen as ziw_target_start_timestamp, {END} as ziw_target_end_timestamp
        from changes""",
}


@dataclass(frozen=True)
class Case:
    title: str
    job: str
    scd: int
    changes: Path
    flags: Sequence[str] = ()


def rows(settings: Settings, name: str, count: int, key: str, seen: str, salt: int) -> Path:
    columns = f"""
        {key} as id,
        (({key}) * {PARTITIONS} // {settings.rows})::int as part,
        {seen} as seen,
        pick(i, {salt + 1}, 1000000) as customer,
        (pick(i, {salt + 2}, 100000) / 100)::decimal(12, 2) as price,
        pick(i, {salt + 3}, 50000) / 7.0 as weight,
        ['open', 'paid', 'shipped', 'returned', null][1 + pick(i, {salt + 4}, 5)] as status,
        'buyer' || pick(i, {salt + 5}, 100000000) || '@shop.example' as email"""
    return data.table(settings, f"{name}-of-{settings.rows}", count, columns)


def workspace(settings: Settings, name: str) -> Settings:
    folder = settings.work / "merges" / name
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return replace(settings, work=folder)


def scan(folder: Path) -> str:
    """A query of a table's rows, in the files that delta-rs finds."""
    files = ", ".join(quoted(Path(uri)) for uri in DeltaTable(folder).file_uris())
    return f"from read_parquet([{files}], hive_types_autocast = true)"


def measure(settings: Settings, case: Case) -> dict[str, Timing]:
    own = workspace(settings, "large")
    table, saved = own.work / "orders", own.work / "saved"
    run_weft(own, case.job, input=rows(settings, "stored", settings.rows, "i", FIRST, 0), scd=case.scd)
    table.rename(saved)
    database = connect()
    database.sql(f"create view stored as {scan(saved)}")
    database.sql(f"create view changes as from {quoted(case.changes)}")

    def ours() -> Timing:
        shutil.rmtree(table, ignore_errors=True)
        shutil.copytree(saved, table, copy_function=os.link)
        return run_weft(own, case.job, case.flags, input=case.changes, scd=case.scd)

    theirs = own.work / "duckdb.parquet"
    rewrite = f"copy ({REWRITES[case.scd]}) to {quoted(theirs)}"

    def duckdb() -> Timing:
        theirs.unlink(missing_ok=True)
        return run_here(lambda: database.sql(rewrite))

    timings = race(settings, {"weft": ours, "DuckDB": duckdb})
    digest = "select count(*), sum(hash(id, part::int, columns(* exclude (id, part))))"
    if len({database.sql(f"{digest} {source}").fetchone() for source in (scan(table), f"from {quoted(theirs)}")}) > 1:
        raise SystemExit(f"{case.title}: {table} and {theirs} differ")
    return timings


def spread_changes(settings: Settings) -> Path:
    return rows(settings, "spread", settings.rows // 100, "i * 100 + pick(i, 0, 100)", LATER, 10)


def headline(settings: Settings) -> dict[tuple[str, str], dict[str, Timing]]:
    """The merges that count among the pipelines, by name and title."""
    titles = {scd: f"SCD {scd} merge of 1% into Delta" for scd in (1, 2) if settings.wants(f"scd{scd}")}
    return {
        (f"scd{scd}", title): measure(settings, Case(title, "merge", scd, spread_changes(settings)))
        for scd, title in titles.items()
    }


def large(settings: Settings) -> None:
    spread = spread_changes(settings)
    narrow = rows(settings, "narrow", settings.rows // 100 // PARTITIONS, "i * 100", LATER, 10)
    limit = ["--memory=512MiB"]
    cases = [
        Case("SCD 1, --memory 512MiB", "merge", 1, spread, limit),
        Case("SCD 2, --memory 512MiB", "merge", 2, spread, limit),
        Case(f"SCD 1, 1 partition of {PARTITIONS}", "merge_partitioned", 1, narrow),
    ]
    table = []
    for case in cases:
        timings = measure(settings, case)
        ours, theirs = timings["weft"], timings["DuckDB"]
        times = [f"{t.wall:.2f} ({t.cpu:.2f})" for t in (ours, theirs)]
        ratio = f"{ours.wall / theirs.wall:.2f} ({ours.cpu / theirs.cpu:.2f})"
        table.append([case.title, *times, ratio, str(ours.peak_bytes >> 20)])
    header = ["merge", "weft: seconds (CPU)", "DuckDB", "ratio", "weft's peak MiB"]
    print_table(f"Merging 1% into {settings.rows:,} rows", header, table)


def small_runs(settings: Settings, job: str, params: dict[str, int]) -> list[Timing]:
    """Each run brings new keys from all over the range, so that statistics rule out no file."""
    own, timings = workspace(settings, "small"), []
    source = own.work / "input.csv"
    for run in range(SMALL_RUNS):
        lines = (f"{i * SMALL_RUNS + run},2024-01-01 00:00:00,text {i}\n" for i in range(SMALL_ROWS))
        source.write_text("id,seen,note\n" + "".join(lines))
        timings.append(run_weft(own, job, (), input=source, **params))
    if connect().sql(f"select count(*) {scan(own.work / 'orders')}").fetchone() != (SMALL_RUNS * SMALL_ROWS,):
        raise SystemExit(f"{job}: the small runs lost rows")
    return timings


def small(settings: Settings) -> None:
    cases = [("SCD 1", "merge", {"scd": 1}), ("SCD 2", "merge", {"scd": 2}), ("append", "append", {})]
    table = []
    for title, job, params in cases:
        timings = small_runs(settings, job, params)
        early, late = ((median(t.wall for t in p), median(t.cpu for t in p)) for p in (timings[1:8], timings[-32:]))
        times = [f"{1000 * wall:.0f} ({1000 * cpu:.0f})" for wall, cpu in (early, late)]
        table.append([title, *times, f"{late[0] / early[0]:.2f} ({late[1] / early[1]:.2f})"])
    header = ["sync", "runs 2 to 8: median ms (CPU)", f"the last 32 of {SMALL_RUNS}", "ratio"]
    print_table(f"Runs of {SMALL_ROWS} rows", header, table)


def run(settings: Settings) -> None:
    large(settings)
    small(settings)
