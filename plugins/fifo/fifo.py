"""First in, first out: payments to invoices, sales to lots of stock, refunds to purchases."""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import pyarrow as pa
from weft import Context, CustomTransformation, Property, PropertyError, RowError

DEMANDS, SUPPLIES = 0, 1


class Allocate(CustomTransformation):
    """Within each key, meets the oldest demands (the first input) from the oldest supplies (the second)."""

    alias = "allocate"
    inputs = 2
    by = "key"
    properties = [
        Property("keys", "columns", "The columns, in both inputs, within which rows are matched.", required=True),
        Property("id", "column", "What identifies a demand.", default="id"),
        Property("order", "column", "What makes one demand older than another.", required=True),
        Property("amount", "column", "A demand's size, as an integer or a decimal.", default="amount"),
        Property("supply_id", "string", "As id, for supplies. By default it has the same name."),
        Property("supply_order", "string", "As order, for supplies. By default it has the same name."),
        Property("supply_amount", "string", "As amount, for supplies. By default it has the same name."),
    ]

    def initialise_context(self, properties: Mapping[str, Any], context: Context) -> None:
        def field(input: int, role: str) -> pa.Field:
            name = properties.get(f"supply_{role}", properties[role]) if input else properties[role]
            for found in context.schemas[input]:
                if found.name.lower() == name.lower():
                    return found
            raise PropertyError(f"supply_{role}", f"{context.input_names[input]} has no column {name!r}")

        ids, orders, amounts = ([field(i, role) for i in (DEMANDS, SUPPLIES)] for role in ("id", "order", "amount"))
        self.key_names = properties["keys"]
        self.id_names, self.amount_names = [f.name for f in ids], [f.name for f in amounts]
        self.keys = {i: self.key_names for i in (DEMANDS, SUPPLIES)}
        self.reads = {i: [*self.key_names, ids[i].name, amounts[i].name] for i in (DEMANDS, SUPPLIES)}
        # The id breaks ties, so that every run gives the same answer.
        self.order_by = {i: [f"`{orders[i].name}` nulls last", f"`{ids[i].name}`"] for i in (DEMANDS, SUPPLIES)}
        key_fields = [context.schemas[DEMANDS].field(name) for name in self.key_names]
        matched = [("demand_id", ids[DEMANDS].type), ("supply_id", ids[SUPPLIES].type), ("amount", common(amounts))]
        self.output = pa.schema([*key_fields, *matched])

    def transform(self, demands: pa.Table, supplies: pa.Table) -> Any:
        matches = list(allocate(self.queue(demands, DEMANDS), self.queue(supplies, SUPPLIES)))
        if not matches:
            return None
        either = demands if demands.num_rows else supplies
        keys = {name: pa.repeat(either.column(i)[0], len(matches)) for i, name in enumerate(self.key_names)}
        return keys | dict(zip(("demand_id", "supply_id", "amount"), zip(*matches, strict=True), strict=True))

    def queue(self, rows: pa.Table, input: int) -> deque[list[Any]]:
        ids, amounts = rows[self.id_names[input]].to_pylist(), rows[self.amount_names[input]].to_pylist()
        for row, (id, amount) in enumerate(zip(ids, amounts, strict=True)):
            if id is None:
                raise RowError(f"{self.id_names[input]} is NULL", row, input)
            if amount is None or amount < 0:
                raise RowError(f"{self.amount_names[input]} must be 0 or more", row, input)
        return deque([id, amount] for id, amount in zip(ids, amounts, strict=True) if amount)


def common(amounts: list[pa.Field]) -> pa.DataType:
    for name, f in zip(("amount", "supply_amount"), amounts, strict=True):
        if not pa.types.is_integer(f.type) and not pa.types.is_decimal(f.type):
            raise PropertyError(name, f"{f.name} is a {f.type}, which does not subtract exactly; cast it to a decimal")
    scales = [f.type.scale for f in amounts if pa.types.is_decimal(f.type)]
    return pa.decimal128(38, max(scales)) if scales else pa.int64()


def allocate(demands: deque[list[Any]], supplies: deque[list[Any]]) -> Iterator[tuple[Any, Any, Any]]:
    while demands and supplies:
        amount = min(demands[0][1], supplies[0][1])
        yield demands[0][0], supplies[0][0], amount
        for queue in (demands, supplies):
            queue[0][1] -= amount
            if not queue[0][1]:
                queue.popleft()
    yield from ((id, None, amount) for id, amount in demands)
    yield from ((None, id, amount) for id, amount in supplies)
