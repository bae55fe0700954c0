"""Everyday jobs on the shop's tables, as the peers run them."""

from collections.abc import Callable
from datetime import date
from typing import Any

import polars as pl
from polars import col

import shop_data
from job import Job

STATUSES = ["open", "paid", "shipped", "returned"]


def files(*names: str) -> dict[str, Callable[[int], str]]:
    return {f"{name}.parquet": getattr(shop_data, name) for name in names}


def exact(column: Any, scale: int) -> Any:
    """Polars rounds a product to its factors' scale, so one factor is given the product's."""
    return column.cast(pl.Decimal(38, scale))


def revenue(orders: Any, customers: Any) -> Any:
    recent = orders.filter(col("day") >= date(2022, 1, 1), col("status") != "returned")
    net = exact(col("price"), 4) * col("quantity") * (1 - col("discount").fill_null(0))
    joined = recent.join(customers, left_on="customer_id", right_on="id")
    return joined.group_by("region", "segment").agg(revenue=net.sum(), orders=pl.len(), last_day=col("day").max())


def totals(*keys: str) -> Callable[[Any], Any]:
    return lambda orders: orders.group_by(keys).agg(spent=col("price").sum(), orders=pl.len(), last=col("day").max())


def totals_job(name: str, title: str, *keys: str) -> Job:
    groups = ", ".join(keys)
    sql = f"select {groups}, sum(price) as spent, count(*) as orders, max(day) as last from orders group by {groups}"
    return Job(name, title, files("orders"), sql, totals(*keys))


def large_join(orders: Any, shipments: Any) -> Any:
    joined = orders.join(shipments, left_on="order_id", right_on="shipped_order")
    return joined.select("order_id", "price", "day", "carrier", "postage")


def star_join(orders: Any, customers: Any, products: Any, calendar: Any) -> Any:
    joined = orders.join(customers, left_on="customer_id", right_on="id").join(products, left_on="sku", right_on="code")
    joined = joined.join(calendar.filter(~col("weekend")), left_on="day", right_on="calendar_day")
    return joined.group_by("region", "category", "fiscal_year").agg(spent=col("price").sum(), orders=pl.len())


def latest(orders: Any) -> Any:
    rank = col("day").to_physical().cast(pl.Int64) * 2**40 + col("order_id")
    return orders.select("customer_id", "order_id", "day", "price", "status").filter(
        rank == rank.max().over("customer_id")
    )


def running_total(orders: Any) -> Any:
    spent = exact(col("price"), 2).cum_sum().over("customer_id", order_by=["day", "order_id"])
    return orders.select("customer_id", "order_id", "day", spent=spent)


def strings(orders: Any) -> Any:
    return orders.select(
        "order_id",
        address=col("email").str.to_lowercase(),
        label=pl.concat_str(col("sku").str.to_uppercase(), pl.lit("/"), col("status").fill_null("none")),
        buyer=col("email").str.slice(5, 4),
        letters=col("email").str.len_chars(),
        moved=col("email").str.replace_all("@shop", "@store", literal=True),
        lucky=col("email").str.contains("77", literal=True),
    )


def regexes(orders: Any) -> Any:
    return orders.select(
        "order_id",
        shop=col("email").str.extract("@([a-z]+[0-9]+)[.]"),
        hidden=col("email").str.replace_all("[0-9]+", "#"),
        odd=col("email").str.contains("^[A-Z][a-z]+[0-9]*[13579]@"),
    )


def dates(orders: Any) -> Any:
    day = col("day")
    due = (day.to_physical() + col("quantity")).cast(pl.Date)
    return orders.select(
        "order_id",
        year=day.dt.year(),
        month=day.dt.truncate("1mo"),
        due=due,
        due_month=due.dt.month(),
        age=(pl.lit(date(2026, 1, 1)) - day).dt.total_days(),
        printed=due.dt.strftime("%d/%m/%Y"),
    )


def pivot(orders: Any) -> Any:
    latest_days = {status: pl.when(col("status") == status).then("day").max() for status in STATUSES}
    return orders.group_by("customer_id").agg(**latest_days)


def ranges(parcels: Any, fees: Any) -> Any:
    matches = parcels.join_where(fees, col("grams") >= col("lo"), col("grams") <= col("hi"))
    return parcels.join(matches.group_by("id").agg(col("fee").get(col("lo").arg_max())), on="id", how="left")


JOBS = [
    Job(
        "revenue",
        "filter, join, aggregate",
        files("orders", "customers"),
        """select region, segment, sum(price * quantity * (1 - coalesce(discount, 0))) as revenue,
            count(*) as orders, max(day) as last_day
        from orders join customers on customer_id = id
        where day >= date '2022-01-01' and status <> 'returned' group by region, segment""",
        revenue,
    ),
    totals_job("few_groups", "100 groups, two keys", "status", "quantity"),
    totals_job("string_groups", "a group for every 4 rows, string key", "email"),
    totals_job("pair_groups", "a group for every 2.3 rows, two keys", "customer_id", "status"),
    Job(
        "large_join",
        "join with a table half as long",
        files("orders", "shipments"),
        "select order_id, price, day, carrier, postage from orders join shipments on order_id = shipped_order",
        large_join,
    ),
    Job(
        "star_join",
        "star join of four tables",
        files("orders", "customers", "products", "calendar"),
        """select region, category, fiscal_year, sum(price) as spent, count(*) as orders
        from orders join customers on customer_id = id join products on sku = code join calendar on day = calendar_day
        where not weekend group by region, category, fiscal_year""",
        star_join,
    ),
    Job(
        "latest",
        "latest row of each key",
        files("orders"),
        """select customer_id, order_id, day, price, status from (
            select *, row_number() over (partition by customer_id order by day desc, order_id desc) as n from orders
        ) where n = 1""",
        latest,
    ),
    Job(
        "running_total",
        "running total",
        files("orders"),
        """select customer_id, order_id, day, sum(price) over (
            partition by customer_id order by day, order_id rows between unbounded preceding and current row
        ) as spent from orders""",
        running_total,
    ),
    Job(
        "sort",
        "full sort",
        files("orders"),
        "select order_id, customer_id, price, day, status from orders order by customer_id, price desc",
        lambda orders: orders.select("order_id", "customer_id", "price", "day", "status").sort(
            "customer_id", "price", descending=[False, True]
        ),
        sorted_by="(customer_id, -price)",
    ),
    Job("csv", "CSV to Parquet, inferred", {"lines.csv": shop_data.orders}, "select * from lines", lambda lines: lines),
    Job(
        "jsonl",
        "JSON Lines to Parquet, inferred",
        {"lines.jsonl": shop_data.orders},
        "select * from lines",
        lambda lines: lines,
        spark_sql="select order_id, customer_id, quantity, price, discount, weight, day, status, sku, email from lines",
    ),
    Job(
        "strings",
        "string functions",
        files("orders"),
        """select order_id, lower(email) as address, upper(sku) || '/' || coalesce(status, 'none') as label,
            substring(email, 6, 4) as buyer, length(email) as letters, replace(email, '@shop', '@store') as moved,
            email like '%77%' as lucky
        from orders""",
        strings,
    ),
    Job(
        "regexes",
        "regular expressions",
        files("orders"),
        """select order_id, regexp_extract(email, '@([a-z]+[0-9]+)[.]', 1) as shop,
            regexp_replace(email, '[0-9]+', '#', 'g') as hidden,
            regexp_matches(email, '^[A-Z][a-z]+[0-9]*[13579]@') as odd
        from orders""",
        regexes,
        spark_sql="""select order_id, regexp_extract(email, '@([a-z]+[0-9]+)[.]', 1) as shop,
            regexp_replace(email, '[0-9]+', '#') as hidden, email rlike '^[A-Z][a-z]+[0-9]*[13579]@' as odd
        from orders""",
    ),
    Job(
        "dates",
        "date functions",
        files("orders"),
        """select order_id, year(day)::int as "year", date_trunc('month', day)::date as "month", day + quantity as due,
            month(due)::int as due_month, (date '2026-01-01' - day)::int as age, strftime(due, '%d/%m/%Y') as printed
        from orders""",
        dates,
        spark_sql="""select order_id, year(day) as year, trunc(day, 'month') as month, date_add(day, quantity) as due,
            month(due) as due_month, datediff(date '2026-01-01', day) as age, date_format(due, 'dd/MM/yyyy') as printed
        from orders""",
    ),
    Job(
        "pivot",
        "pivot",
        files("orders"),
        f"""select * from (select customer_id, status, day from orders)
        pivot (max(day) for status in ({", ".join(f"'{status}'" for status in STATUSES)}))""",
        pivot,
    ),
    Job(
        "ranges",
        "range lookup, a fifth of the rows",
        files("parcels", "fees"),
        "select id, grams, max_by(fee, lo) as fee from parcels left join fees on grams between lo and hi group by 1, 2",
        ranges,
        # Spark has no range join, so each range is listed under the tens that it covers.
        spark_sql="""select id, grams, max_by(fee, lo) as fee
        from parcels left join (select *, explode(sequence(lo div 10, hi div 10)) as tens from fees)
        on grams div 10 = tens and grams between lo and hi group by 1, 2""",
    ),
]
