"""Jobs shaped like six TPC-H queries, as the peers run them. Their results are not comparable with TPC-H's."""

from collections.abc import Callable
from datetime import date
from decimal import Decimal
from typing import Any

import polars as pl
from polars import col

import tpch_data
from job import Job
from shop_jobs import exact

NET = exact(col("l_extendedprice"), 4) * (1 - col("l_discount"))


def files(*names: str) -> dict[str, Callable[[int], str]]:
    return {f"tpch/{name}.parquet": getattr(tpch_data, name) for name in names}


def in_1994(column: str) -> Any:
    return col(column).is_between(date(1994, 1, 1), date(1995, 1, 1), closed="left")


def q1(lineitem: Any) -> Any:
    groups = lineitem.filter(col("l_shipdate") <= date(1998, 9, 2)).group_by("l_returnflag", "l_linestatus")
    return groups.agg(
        sum_qty=col("l_quantity").sum(),
        sum_base=col("l_extendedprice").sum(),
        sum_net=NET.sum(),
        sum_charge=(exact(NET, 6) * (1 + col("l_tax"))).sum(),
        avg_qty=col("l_quantity").mean(),
        avg_price=col("l_extendedprice").mean(),
        avg_discount=col("l_discount").mean(),
        lines=pl.len(),
    ).sort("l_returnflag", "l_linestatus")


def q3(customer: Any, orders: Any, lineitem: Any) -> Any:
    day = date(1995, 3, 15)
    joined = (
        customer.filter(col("c_mktsegment") == "BUILDING")
        .join(orders.filter(col("o_orderdate") < day), left_on="c_custkey", right_on="o_custkey")
        .join(lineitem.filter(col("l_shipdate") > day), left_on="o_orderkey", right_on="l_orderkey")
    )
    totals = joined.group_by("o_orderkey", "o_orderdate", "o_shippriority").agg(revenue=NET.sum())
    return totals.sort("revenue", "o_orderkey", descending=[True, False]).head(10)


def q5(customer: Any, orders: Any, lineitem: Any, supplier: Any, nation: Any, region: Any) -> Any:
    joined = (
        region.filter(col("r_name") == "ASIA")
        .join(nation, left_on="r_regionkey", right_on="n_regionkey")
        .join(customer, left_on="n_nationkey", right_on="c_nationkey")
        .join(orders.filter(in_1994("o_orderdate")), left_on="c_custkey", right_on="o_custkey")
        .join(lineitem, left_on="o_orderkey", right_on="l_orderkey")
        .join(supplier, left_on=["l_suppkey", "n_nationkey"], right_on=["s_suppkey", "s_nationkey"])
    )
    return joined.group_by("n_name").agg(revenue=NET.sum()).sort("revenue", descending=True)


def q6(lineitem: Any) -> Any:
    discounted = col("l_discount").is_between(Decimal("0.05"), Decimal("0.07"))
    lines = lineitem.filter(in_1994("l_shipdate"), discounted, col("l_quantity") < 24)
    return lines.select(revenue=(exact(col("l_extendedprice"), 4) * col("l_discount")).sum())


def q9(part: Any, supplier: Any, lineitem: Any, partsupp: Any, orders: Any, nation: Any) -> Any:
    joined = (
        part.filter(col("p_name").str.contains("green", literal=True))
        .join(partsupp, left_on="p_partkey", right_on="ps_partkey")
        .join(supplier, left_on="ps_suppkey", right_on="s_suppkey")
        .join(lineitem, left_on=["p_partkey", "ps_suppkey"], right_on=["l_partkey", "l_suppkey"])
        .join(orders, left_on="l_orderkey", right_on="o_orderkey")
        .join(nation, left_on="s_nationkey", right_on="n_nationkey")
    )
    profit = (NET - exact(col("ps_supplycost"), 4) * col("l_quantity")).sum()
    totals = joined.group_by("n_name", o_year=col("o_orderdate").dt.year()).agg(profit=profit)
    return totals.sort("n_name", "o_year", descending=[False, True])


def q18(customer: Any, orders: Any, lineitem: Any) -> Any:
    large = lineitem.group_by("l_orderkey").agg(total=col("l_quantity").sum()).filter(col("total") > 300)
    joined = (
        orders.join(large, left_on="o_orderkey", right_on="l_orderkey", how="semi")
        .join(lineitem, left_on="o_orderkey", right_on="l_orderkey")
        .join(customer, left_on="o_custkey", right_on="c_custkey")
    )
    groups = joined.group_by("c_name", "o_custkey", "o_orderkey", "o_orderdate", "o_totalprice")
    totals = groups.agg(quantity=col("l_quantity").sum())
    return totals.sort("o_totalprice", "o_orderkey", descending=[True, False]).head(100)


JOBS = [
    Job(
        "q1",
        "shaped like TPC-H 1",
        files("lineitem"),
        """select l_returnflag, l_linestatus, sum(l_quantity) as sum_qty, sum(l_extendedprice) as sum_base,
            sum(l_extendedprice * (1 - l_discount)) as sum_net,
            sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)) as sum_charge, avg(l_quantity) as avg_qty,
            avg(l_extendedprice) as avg_price, avg(l_discount) as avg_discount, count(*) as lines
        from lineitem where l_shipdate <= date '1998-09-02' group by 1, 2 order by 1, 2""",
        q1,
    ),
    Job(
        "q3",
        "shaped like TPC-H 3",
        files("customer", "orders", "lineitem"),
        """select o_orderkey, o_orderdate, o_shippriority, sum(l_extendedprice * (1 - l_discount)) as revenue
        from customer join orders on c_custkey = o_custkey join lineitem on l_orderkey = o_orderkey
        where c_mktsegment = 'BUILDING' and o_orderdate < date '1995-03-15' and l_shipdate > date '1995-03-15'
        group by 1, 2, 3 order by revenue desc, o_orderkey limit 10""",
        q3,
    ),
    Job(
        "q5",
        "shaped like TPC-H 5",
        files("customer", "orders", "lineitem", "supplier", "nation", "region"),
        """select n_name, sum(l_extendedprice * (1 - l_discount)) as revenue
        from customer join orders on c_custkey = o_custkey join lineitem on l_orderkey = o_orderkey
            join supplier on l_suppkey = s_suppkey and c_nationkey = s_nationkey
            join nation on s_nationkey = n_nationkey join region on n_regionkey = r_regionkey
        where r_name = 'ASIA' and o_orderdate >= date '1994-01-01' and o_orderdate < date '1995-01-01'
        group by 1 order by revenue desc""",
        q5,
    ),
    Job(
        "q6",
        "shaped like TPC-H 6",
        files("lineitem"),
        """select sum(l_extendedprice * l_discount) as revenue from lineitem
        where l_shipdate >= date '1994-01-01' and l_shipdate < date '1995-01-01'
            and l_discount between 0.05 and 0.07 and l_quantity < 24""",
        q6,
    ),
    Job(
        "q9",
        "shaped like TPC-H 9",
        files("part", "supplier", "lineitem", "partsupp", "orders", "nation"),
        """select n_name, year(o_orderdate) as o_year,
            sum(l_extendedprice * (1 - l_discount) - ps_supplycost * l_quantity) as profit
        from lineitem join part on p_partkey = l_partkey join supplier on s_suppkey = l_suppkey
            join partsupp on ps_suppkey = l_suppkey and ps_partkey = l_partkey
            join orders on o_orderkey = l_orderkey join nation on s_nationkey = n_nationkey
        where p_name like '%green%' group by 1, 2 order by 1, 2 desc""",
        q9,
    ),
    Job(
        "q18",
        "shaped like TPC-H 18",
        files("customer", "orders", "lineitem"),
        """select c_name, o_custkey, o_orderkey, o_orderdate, o_totalprice, sum(l_quantity) as quantity
        from orders join customer on c_custkey = o_custkey join lineitem on o_orderkey = l_orderkey
        where o_orderkey in (select l_orderkey from lineitem group by 1 having sum(l_quantity) > 300)
        group by 1, 2, 3, 4, 5 order by o_totalprice desc, o_orderkey limit 100""",
        q18,
    ),
]
