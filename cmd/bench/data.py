"""Seeded tables. DuckDB writes them, so that weft reads files that it did not lay out itself."""

from pathlib import Path

from harness import Settings, connect, quoted

# pick(i, salt, n) is a number below n that depends only on its arguments.
PICK = "create macro pick(i, salt, n) as (hash(i * 1000 + salt) % n)::bigint"


def table(settings: Settings, name: str, rows: int, columns: str) -> Path:
    """Returns a Parquet file with the columns computed for each i below rows. It is made once."""
    path = settings.work / "data" / f"{name}-{rows}.parquet"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        unfinished = path.with_suffix(".part")
        database = connect()
        database.sql(PICK)
        database.sql(f"copy (select {columns} from range({rows}) t(i)) to {quoted(unfinished)} (format parquet)")
        unfinished.rename(path)
    return path


def customer_count(rows: int) -> int:
    return max(rows // 10, 1)


def orders(settings: Settings, rows: int) -> Path:
    columns = f"""
        i as order_id,
        pick(i, 1, {customer_count(rows)}) * 7919 as customer_id,
        (1 + pick(i, 2, 20))::int as quantity,
        (pick(i, 3, 100000) / 100)::decimal(12, 2) as price,
        if(pick(i, 4, 10) = 0, null, pick(i, 5, 30) / 100)::decimal(4, 2) as discount,
        pick(i, 6, 50000) / 7.0 as weight,
        date '2020-01-01' + pick(i, 7, 1826)::int as day,
        ['open', 'paid', 'shipped', 'returned', null][1 + pick(i, 8, 5)] as status,
        'sku-' || pick(i, 9, 5000) as sku,
        'buyer' || pick(i, 10, 100000000) || '@shop' || pick(i, 11, 50) || '.example' as email"""
    return table(settings, "orders", rows, columns)


def customers(settings: Settings, order_rows: int) -> Path:
    columns = """
        i * 7919 as id,
        'region-' || pick(i, 1, 25) as region,
        ['retail', 'trade', 'public', null][1 + pick(i, 2, 4)] as segment,
        'Customer ' || i as name"""
    return table(settings, "customers", customer_count(order_rows), columns)
