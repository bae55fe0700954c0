"""Whole pipelines, file to file, against DuckDB."""

import data
from harness import Settings, connect, print_table, quoted, race, require_same, run_here, run_weft


def run(settings: Settings) -> None:
    orders, customers = data.orders(settings, settings.rows), data.customers(settings, settings.rows)
    theirs = settings.work / "duckdb.parquet"
    query = f"""
        copy (
            select region, segment, sum(price * quantity * (1 - coalesce(discount, 0))) as revenue,
                count(*) as orders, max(day) as last_day
            from {quoted(orders)} join {quoted(customers)} on customer_id = id
            where day >= date '2022-01-01' and status <> 'returned'
            group by region, segment
        ) to {quoted(theirs)}"""
    database = connect()
    best = race(
        settings,
        {
            "weft": lambda: run_weft(settings, "revenue", orders=orders, customers=customers),
            "DuckDB": lambda: run_here(lambda: database.execute(query)),
        },
    )
    require_same(settings.work / "weft.parquet", theirs)
    print_table(
        f"Parquet, filter, join, aggregate: {settings.rows:,} rows",
        ["engine", "seconds", "CPU seconds", "times DuckDB"],
        [[name, f"{t.wall:.2f}", f"{t.cpu:.2f}", f"{t.wall / best['DuckDB'].wall:.2f}"] for name, t in best.items()],
    )
