"""Fuzzy matching and range lookups, against DuckDB."""

from pathlib import Path

from harness import Settings, Timing, connect, print_table, quoted, race, require_same, run_here, run_weft

SYLLABLES = "an ber ca del e fi gor ha is jo ka li mar ne o pe ri son ta u vi wen ya zo".split()


def table(settings: Settings, name: str, rows: int, columns: str) -> Path:
    path = settings.work / f"matching-{name}.parquet"
    connect().execute(f"copy (select i as id, {columns} from range({rows}) t(i)) to {quoted(path)}")
    return path


def names(settings: Settings, name: str, rows: int) -> Path:
    parts = [f"{SYLLABLES}[1 + (hash(concat(i, '{name}', {n})) % {len(SYLLABLES)})::int]" for n in range(5)]
    return table(settings, name, rows, f"concat({', '.join(parts[:2])}, ' ', {', '.join(parts[2:])}) as name")


def compare(settings: Settings, job: str, left: Path, right: Path, query: str, share: int) -> list[str]:
    """Times weft on all rows, and DuckDB on one in every `share`, whose results must agree."""
    ours, theirs, database = settings.work / "weft.parquet", settings.work / "duckdb.parquet", connect()
    sides = f"with a as (from {quoted(left)} where id % {share} = 0), b as (from {quoted(right)})"

    def duckdb() -> Timing:
        return run_here(lambda: database.execute(f"copy ({sides} {query}) to {quoted(theirs)}"))

    best = race(settings, {"weft": lambda: run_weft(settings, job, input=left, lookup=right)})
    # A job that is sampled takes too long to repeat.
    best |= {"DuckDB": duckdb()} if share > 1 else race(settings, {"DuckDB": duckdb})
    sample = settings.work / "weft-sample.parquet"
    database.execute(f"copy (from {quoted(ours)} where id % {share} = 0) to {quoted(sample)}")
    require_same(sample, theirs)
    weft, peer = best["weft"].wall, best["DuckDB"].wall * share
    return [f"{weft:.2f}", f"{peer:.2f}", f"{weft / peer:.4f}"]


def run(settings: Settings) -> None:
    people, ranges = settings.rows // 100, settings.rows // 100
    pairs = "select a.id, b.id as id_lookup, levenshtein(a.name, b.name) as distance from a, b where distance <= 2"
    fuzzy = compare(settings, "fuzzy", names(settings, "a", people), names(settings, "b", people // 2), pairs, 10)
    parcels = table(settings, "parcels", ranges * 10, f"(hash(i) % {ranges * 10})::bigint as grams")
    fees = table(settings, "fees", ranges, "i * 10 as lo, i * 10 + (hash(i) % 50)::bigint as hi, i % 97 as fee")
    priced = "select a.id, grams, arg_max(fee, lo) as fee from a left join b on grams between lo and hi group by all"
    print_table(
        "Matching (DuckDB's fuzzy match is timed once, on a tenth, and scaled)",
        ["job", "weft seconds", "DuckDB seconds", "times DuckDB"],
        [
            [f"{people:,} names against {people // 2:,}, threshold 2", *fuzzy],
            [f"{ranges * 10:,} rows in {ranges:,} ranges", *compare(settings, "ranges", parcels, fees, priced, 1)],
        ],
    )
