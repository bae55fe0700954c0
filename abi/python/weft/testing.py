"""Runs a transformation in a unit test, without weft."""

import decimal
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pyarrow as pa

from ._declared import bind, input_range
from ._fit import fit, whole
from ._frames import is_pandas
from ._needs import UsageError
from ._runner import BatchRowError, Runner, Use, merge
from ._types import schema_of
from .transformation import Context, CustomTransformation, RowError

__all__ = ["run"]


def run(
    cls: type[CustomTransformation],
    *inputs: Any,
    properties: Mapping[str, Any] | None = None,
    output: Any = None,
    context: Context | None = None,
    batch_rows: int = 1024,
) -> pa.Table:
    """Returns the rows that a `custom` node would.

    An input is a pyarrow.Table, a DataFrame, a dict of columns or a list of dicts. `properties` and `output` are the
    node's. What the class raises is passed on, and a RowError's row counts from the start of its input.
    """
    least, most = input_range(cls)
    if not least <= len(inputs) <= most:
        raise UsageError(f"{cls.__name__} takes {least if least == most else f'{least} to {most}'} inputs")
    tables = [as_table(rows) for rows in inputs]
    context = context or Context()
    names = context.input_names or [f"input_{i}" for i in range(len(tables))]
    context = replace(context, input_names=names, schemas=[table.schema for table in tables])
    declared = None if output is None else schema_of(output)
    with decimal.localcontext():
        runner = Runner(cls, bind(cls, properties or {}, tables[0].column_names), context, declared)
        result = feed(runner, tables, batch_rows)
    if declared is not None and lowered(declared) != lowered(result.schema):
        raise UsageError(f"the class gives {lowered(result.schema)}, but output says {lowered(declared)}")
    return result


def lowered(schema: pa.Schema) -> list[str]:
    return [f"{field.name} {field.type}".lower() for field in schema]


def as_table(rows: Any) -> pa.Table:
    if is_pandas(rows, "DataFrame"):
        rows = pa.Table.from_pandas(rows, preserve_index=False)
    table = pa.Table.from_pylist(rows) if isinstance(rows, list) else pa.table(rows)
    schema = schema_of(table.schema)
    return pa.table([fit(whole(table[field.name]), field.type) for field in schema], schema=schema)


def ordered(table: pa.Table, use: Use) -> list[int]:
    rows = list(range(table.num_rows))
    for column, descending, nulls_last in reversed(use.order):
        values = table.column(column).to_pylist()
        nulls = [row for row in rows if values[row] is None]
        ranks = {row: (v != v, v if v == v else 0) for row in rows if (v := values[row]) is not None}  # NaN is greatest
        rest = sorted(ranks, key=ranks.__getitem__, reverse=descending)
        rows = rest + nulls if nulls_last else nulls + rest
    return rows


def grouped(tables: Sequence[pa.Table], uses: Sequence[Use]) -> list[dict[int, list[int]]]:
    """For each key, its rows in each keyed input."""
    keyed = [i for i, use in enumerate(uses) if use.keys]
    groups: dict[str, dict[int, list[int]]] = {}
    for i in keyed:
        keys = list(zip(*(tables[i].column(key).to_pylist() for key in uses[i].keys), strict=True))
        for row in ordered(tables[i], uses[i]):
            groups.setdefault(repr(keys[row]), {k: [] for k in keyed})[i].append(row)
    return list(groups.values())


def feed(runner: Runner, tables: Sequence[pa.Table], batch_rows: int) -> pa.Table:
    uses = runner.uses
    for i in range(1, len(tables)):
        if not uses[i].keys:
            runner.side(i, tables[i].select(uses[i].reads))
    if runner.by == "key":
        calls = grouped(tables, uses)
    else:
        rows = ordered(tables[0], uses[0])
        calls = [{0: rows[start : start + batch_rows]} for start in range(0, len(rows), batch_rows)]
    adds = runner.row_for_row and not runner.merges
    empty = runner.schema.empty_table()
    out = [merge(tables[0].slice(0, 0), empty) if adds else empty]
    for call in calls:
        taken = {i: tables[i].take(pa.array(picked, pa.int64())) for i, picked in call.items()}
        bounds = {i: [0, len(picked)] for i, picked in call.items()}
        try:
            results = runner.process({i: table.select(uses[i].reads) for i, table in taken.items()}, bounds)
        except BatchRowError as error:
            raise RowError(str(error), call[error.input][error.row], error.input) from error.__cause__
        out += [merge(taken[0], result) if adds else result for result in results]
    return pa.concat_tables(out + runner.flush())
