"""The tables of an invented shop, as queries. Each takes the number of orders."""

from data import select

DAYS, PRODUCTS = 1826, 5000


def customer_count(rows: int) -> int:
    return max(rows // 10, 1)


def orders(rows: int) -> str:
    buyer = f"pick(i, 10, {max(rows // 4, 1)})"
    columns = f"""
        i as order_id,
        pick(i, 1, {customer_count(rows)}) * 7919 as customer_id,
        (1 + pick(i, 2, 20))::int as quantity,
        (pick(i, 3, 100000) / 100)::decimal(12, 2) as price,
        if(pick(i, 4, 10) = 0, null, pick(i, 5, 30) / 100)::decimal(4, 2) as discount,
        pick(i, 6, 50000) / 7.0 as weight,
        date '2020-01-01' + pick(i, 7, {DAYS})::int as day,
        ['open', 'paid', 'shipped', 'returned', null][1 + pick(i, 8, 5)] as status,
        'sku-' || pick(i, 9, {PRODUCTS}) as sku,
        'Buyer' || ({buyer} * 37) || '@shop' || ({buyer} % 50) || '.example' as email"""
    return select(rows, columns)


def customers(rows: int) -> str:
    columns = """
        i * 7919 as id,
        'region-' || pick(i, 1, 25) as region,
        ['retail', 'trade', 'public', null][1 + pick(i, 2, 4)] as segment,
        'Customer ' || i as name"""
    return select(customer_count(rows), columns)


def shipments(rows: int) -> str:
    columns = """
        i * 2 + pick(i, 1, 2) as shipped_order,
        'carrier-' || pick(i, 2, 12) as carrier,
        (pick(i, 3, 5000) / 100)::decimal(8, 2) as postage"""
    return select(rows // 2, columns) + " order by hash(i)"


def products(_: int) -> str:
    return select(PRODUCTS, "'sku-' || i as code, 'category-' || pick(i, 1, 40) as category")


def calendar(_: int) -> str:
    day = "date '2020-01-01' + i::int"
    return select(DAYS, f"{day} as calendar_day, year({day})::int as fiscal_year, isodow({day}) > 5 as weekend")


def parcels(rows: int) -> str:
    return select(rows // 5, f"i as id, pick(i, 1, {rows // 10}) as grams")


def fees(rows: int) -> str:
    return select(rows // 100, "i * 10 as lo, i * 10 + pick(i, 1, 50) as hi, i % 97 as fee")
