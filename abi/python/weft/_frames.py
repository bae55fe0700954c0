"""Arrow tables to what transform is given, and what it returns to Arrow tables."""

import sys
from collections.abc import Mapping
from typing import Any

import pyarrow as pa

from ._fit import fit, from_values, match, whole
from ._needs import UsageError, need
from ._types import find, nearest, spell


def without_columns(rows: int) -> pa.Table:
    return pa.Table.from_arrays([pa.nulls(rows)], [""]).select([])


def to_pandas(table: pa.Table) -> Any:
    """Unlike Table.to_pandas, this changes no value: every column gets a type that has room for NULL."""
    pd = need("pandas")
    columns = {name: pandas_array(pd, whole(c)) for name, c in zip(table.column_names, table.columns, strict=True)}
    return pd.DataFrame(columns, index=pd.RangeIndex(table.num_rows), copy=False)


def pandas_array(pd: Any, array: pa.Array) -> Any:
    t = array.type
    if t == pa.string():
        return pd.StringDtype("pyarrow").__from_arrow__(array)
    if pa.types.is_timestamp(t):
        times = pd.array(array.to_numpy(zero_copy_only=False))
        return times.tz_localize(t.tz) if t.tz else times
    if pa.types.is_boolean(t):
        masked, blank = pd.arrays.BooleanArray, False
    elif pa.types.is_integer(t) or pa.types.is_floating(t):
        masked, blank = pd.arrays.IntegerArray if pa.types.is_integer(t) else pd.arrays.FloatingArray, pa.scalar(0, t)
    else:
        return pd.arrays.ArrowExtensionArray(array)
    values = array.fill_null(blank) if array.null_count else array
    return masked(values.to_numpy(zero_copy_only=False, writable=True), array.is_null().to_numpy(zero_copy_only=False))


def is_pandas(value: Any, kind: str) -> bool:
    return "pandas" in sys.modules and isinstance(value, getattr(sys.modules["pandas"], kind))


def aligned(frame: Any) -> Any:
    """Puts rows that were sorted or grouped back beside the rows that they came from."""
    if list(frame.index.names) == [None] and frame.index.dtype.kind in "iu":
        frame = frame if frame.index.is_monotonic_increasing else frame.sort_index()
        if frame.index.equals(sys.modules["pandas"].RangeIndex(len(frame))):
            return frame
    if len(frame):
        raise UsageError("with adds, transform must return one row for each that it was given, under the same index")
    return frame


def columns_of(result: Any, schema: pa.Schema | None, row_for_row: bool) -> list[tuple[str, Any]]:
    if isinstance(result, pa.Table | pa.RecordBatch):
        return list(zip(result.schema.names, result.columns, strict=True))
    if is_pandas(result, "DataFrame"):
        if row_for_row:
            result = aligned(result)
        elif keys := [name for name in result.index.names if name is not None and name not in result.columns]:
            result = result.reset_index(keys)  # where groupby leaves its keys
        return [(str(name), column) for name, column in result.items()]
    if not isinstance(result, Mapping):
        if schema is None or len(schema) != 1:
            raise UsageError(f"transform returned a {type(result).__name__}, not a frame or a dict of columns")
        result = {schema.names[0]: result}
    series = [column for column in result.values() if is_pandas(column, "Series")]
    if not row_for_row and not all(column.index.equals(series[0].index) for column in series):
        raise UsageError("transform returned Series whose indexes differ")
    return [(str(n), aligned(c) if row_for_row and is_pandas(c, "Series") else c) for n, c in result.items()]


def to_array(column: Any, wanted: pa.DataType | None) -> pa.Array:
    if isinstance(column, list | tuple | range):
        na = getattr(sys.modules.get("pandas"), "NA", None)
        return from_values([None if v is na else v for v in column], wanted)
    if not isinstance(column, pa.Array | pa.ChunkedArray):
        if not getattr(column, "ndim", 0):
            raise UsageError(f"it is a {type(column).__name__}, not a list, an array or a Series")
        if column.dtype == object:
            values = column.tolist()
            if is_pandas(column, "Series"):
                values = [None if gap else v for v, gap in zip(values, column.isna().tolist(), strict=True)]
            return from_values(values, wanted)
        # Only in pandas' plain floats, which have no NULL, does NaN stand for one.
        column = pa.array(column)
    return whole(column) if wanted is None else fit(whole(column), wanted)


def to_table(result: Any, schema: pa.Schema, row_for_row: bool) -> pa.Table:
    columns = columns_of(result, schema, row_for_row)
    arrays = []
    for field, i in zip(schema, match([name for name, _ in columns], schema.names, "column"), strict=True):
        try:
            arrays.append(to_array(columns[i][1], field.type))
        except (UsageError, pa.ArrowException, OverflowError, UnicodeError) as error:
            raise UsageError(f"the output column {field.name!r} does not fit {spell(field.type)}: {error}") from None
    if len({len(array) for array in arrays}) > 1:
        lengths = ", ".join(f"{name} has {len(array)}" for name, array in zip(schema.names, arrays, strict=True))
        raise UsageError(f"the output columns differ in length: {lengths}")
    return pa.Table.from_arrays(arrays, schema=schema)


def infer(result: Any, primary: pa.Schema) -> pa.Schema:
    """A column that shows no type has that of the input's column of the same name."""
    fields = []
    for name, column in columns_of(result, None, False):
        found = nearest(to_array(column, None).type)
        if found == pa.null():
            if (i := find(primary.names, name)) is None:
                raise UsageError(f"the type of the column {name!r} cannot be told without rows")
            found = primary.field(i).type
        fields.append((name, found))
    return pa.schema(fields)
