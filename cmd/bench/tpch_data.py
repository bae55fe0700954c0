"""Tables of the shape of TPC-H's, as queries. Each takes the number of line items. This is not the official data."""

from data import select

REGIONS = ["AFRICA", "AMERICA", "ASIA", "EUROPE", "MIDDLE EAST"]
SEGMENTS = ["AUTOMOBILE", "BUILDING", "FURNITURE", "HOUSEHOLD", "MACHINERY"]
COLOURS = ["green", *(f"colour{n}" for n in range(91))]
NATIONS = 25


def counts(rows: int) -> tuple[int, int, int, int]:
    """The numbers of orders, customers, parts and suppliers."""
    return max(rows // 4, 1), max(rows // 40, 1), max(rows // 30, 1), max(rows // 600, 4)


def order_key(order: str) -> str:
    return f"({order} // 8 * 32 + {order} % 8 + 1)"


def order_date(order: str) -> str:
    return f"(date '1992-01-01' + pick({order}, 1, 2406)::int)"


def supplier_of(part: str, nth: str, suppliers: int) -> str:
    return f"({part} + {nth} * {suppliers // 4}) % {suppliers} + 1"


def lineitem(rows: int) -> str:
    orders, _, parts, suppliers = counts(rows)
    # An order has 1 to 7 lines.
    lines = f"""
        select o, o * 8 + n as i, pick(i, 2, {parts}) as p, 1 + pick(i, 3, 50) as q,
            {order_date("o")} + 1 + pick(i, 4, 121)::int as shipped
        from (select o, unnest(range(1 + pick(o, 5, 7))) as n from range({orders}) t(o))"""
    return f"""
        select {order_key("o")} as l_orderkey, p + 1 as l_partkey,
            {supplier_of("p", "pick(i, 6, 4)", suppliers)} as l_suppkey,
            q::decimal(15, 2) as l_quantity, (q * (90000 + p % 110000) / 100)::decimal(15, 2) as l_extendedprice,
            (pick(i, 7, 11) / 100)::decimal(15, 2) as l_discount, (pick(i, 8, 9) / 100)::decimal(15, 2) as l_tax,
            if(shipped + 15 > date '1995-06-17', 'N', ['R', 'A'][1 + pick(i, 9, 2)]) as l_returnflag,
            if(shipped > date '1995-06-17', 'O', 'F') as l_linestatus, shipped as l_shipdate
        from ({lines})"""


def orders(rows: int) -> str:
    count, customers, _, _ = counts(rows)
    columns = f"""
        {order_key("i")} as o_orderkey, 1 + pick(i, 10, {customers}) as o_custkey, {order_date("i")} as o_orderdate,
        (pick(i, 11, 50000000) / 100)::decimal(15, 2) as o_totalprice, 0 as o_shippriority"""
    return select(count, columns)


def customer(rows: int) -> str:
    columns = f"""
        i + 1 as c_custkey, printf('Customer#%09d', i + 1) as c_name, pick(i, 1, {NATIONS})::int as c_nationkey,
        {SEGMENTS}[1 + pick(i, 2, 5)] as c_mktsegment"""
    return select(counts(rows)[1], columns)


def part(rows: int) -> str:
    words = ", ".join(f"{COLOURS}[1 + pick(i, {salt}, {len(COLOURS)})]" for salt in range(5))
    return select(counts(rows)[2], f"i + 1 as p_partkey, concat_ws(' ', {words}) as p_name")


def supplier(rows: int) -> str:
    return select(counts(rows)[3], f"i + 1 as s_suppkey, pick(i, 3, {NATIONS})::int as s_nationkey")


def partsupp(rows: int) -> str:
    _, _, parts, suppliers = counts(rows)
    columns = f"""
        i // 4 + 1 as ps_partkey, {supplier_of("i // 4", "(i % 4)", suppliers)} as ps_suppkey,
        (1 + pick(i, 1, 100000) / 100)::decimal(15, 2) as ps_supplycost"""
    return select(parts * 4, columns)


def nation(_: int) -> str:
    return select(NATIONS, "i::int as n_nationkey, 'NATION ' || i as n_name, (i % 5)::int as n_regionkey")


def region(_: int) -> str:
    return select(len(REGIONS), f"i::int as r_regionkey, {REGIONS}[i + 1] as r_name")
