"""Fuzzy matching, against DuckDB's cross join."""

from pathlib import Path

import data
from harness import Settings, connect, print_table, quoted, race, require_same, run_here, run_weft

SYLLABLES = "an ber ca del e fi gor ha is jo ka li mar ne o pe ri son ta u vi wen ya zo".split()
# DuckDB would take most of an hour for all the names, so it is given one in this many.
SHARE = 100


def names(settings: Settings, side: str, rows: int) -> Path:
    parts = [f"{SYLLABLES}[1 + (hash(concat(i, '{side}', {n})) % {len(SYLLABLES)})::int]" for n in range(5)]
    name = f"concat({', '.join(parts[:2])}, ' ', {', '.join(parts[2:])})"
    return data.table(settings, f"names-{side}", rows, f"i as id, {name} as name")


def run(settings: Settings) -> None:
    people = settings.rows // 100
    left, right = names(settings, "a", people), names(settings, "b", people // 2)
    ours, sample, theirs = (settings.work / f"{name}.parquet" for name in ("weft", "weft-sample", "duckdb"))
    pairs = f"""
        select a.id, b.id as id_lookup, levenshtein(a.name, b.name) as distance
        from {quoted(left)} a, {quoted(right)} b where a.id % {SHARE} = 0 and distance <= 2"""
    database = connect()
    weft = race(settings, {"weft": lambda: run_weft(settings, "fuzzy", input=left, lookup=right)})["weft"]
    peer = run_here(lambda: database.execute(f"copy ({pairs}) to {quoted(theirs)}")).wall * SHARE
    database.execute(f"copy (from {quoted(ours)} where id % {SHARE} = 0) to {quoted(sample)}")
    require_same(sample, theirs)
    print_table(
        f"Fuzzy match (DuckDB is timed once, on 1 in {SHARE} of the names, and scaled)",
        ["job", "weft: seconds (CPU seconds, peak MiB)", "DuckDB's seconds", "speed, times DuckDB's"],
        [
            [
                f"{people:,} names against {people // 2:,}, threshold 2",
                str(weft),
                f"{peer:.0f}",
                f"{peer / weft.wall:.0f}",
            ]
        ],
    )
