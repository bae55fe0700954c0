"""Brings a column to its declared type, unless that would change a value."""

from collections.abc import Mapping, Sequence
from datetime import date, datetime
from decimal import Decimal
from itertools import accumulate
from typing import Any

import pyarrow as pa

from ._needs import UsageError, need
from ._types import find, is_list, nearest, spell

types = pa.types


def whole(column: Any) -> pa.Array:
    if not isinstance(column, pa.ChunkedArray):
        return column
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def fit(array: pa.Array, wanted: pa.DataType) -> pa.Array:
    """Raises UsageError or one of Arrow's errors when a value does not fit."""
    given = array.type
    if given == wanted:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), wanted)
    if types.is_dictionary(given):
        return fit(array.dictionary_decode(), wanted)
    if is_number(given) and is_number(wanted):
        return fit_number(array, wanted)
    if types.is_struct(given) and types.is_struct(wanted):
        names, children = [f.name for f in given], array.flatten()
        positions = match(names, [f.name for f in wanted], "field")
        fitted = [fit(children[i], f.type) for i, f in zip(positions, wanted, strict=True)]
        return pa.StructArray.from_arrays(fitted, fields=list(wanted), mask=array.is_null())
    if is_list(given) and is_list(wanted):
        lists = array.cast(pa.list_(given.value_type))
        lengths = lists.value_lengths().to_pylist()
        return pa.ListArray.from_arrays(offsets(lengths), fit(lists.flatten(), wanted.value_type))
    if types.is_map(wanted) and (types.is_map(given) or is_list(given)):
        return from_values(array.to_pylist(), wanted)
    if nearest(given) == wanted:
        return array.cast(wanted)
    if {nearest(given), wanted} == {pa.date32(), pa.timestamp("us")}:
        return reversibly(array, wanted)
    raise UsageError(f"its values are of type {spell(nearest(given))}")


def match(given: Sequence[str], wanted: Sequence[str], what: str) -> list[int]:
    """Finds each wanted name among those given, of which none may be left over."""
    positions = [i for name in wanted if (i := find(given, name)) is not None]
    if not len(set(positions)) == len(wanted) == len(given):
        raise UsageError(f"got the {what}s ({', '.join(given)}), but ({', '.join(wanted)}) are declared")
    return positions


def is_number(t: pa.DataType) -> bool:
    return bool(types.is_integer(t) or types.is_floating(t) or types.is_decimal(t))


def fit_number(array: pa.Array, wanted: pa.DataType) -> pa.Array:
    pc = need("pyarrow.compute")  # slow to import, and most classes never get here

    if types.is_floating(array.type) and not types.is_floating(wanted):
        # This is how pandas loses big integers: a NULL among them turns them all to floats.
        largest = pc.max(pc.abs(array)).as_py()
        if largest >= 2 ** (53 if array.type == pa.float64() else 24):
            raise UsageError(f"{largest!r} is a float too large to be exact, so it may already have been rounded")
    return reversibly(array, wanted)


def convert(array: pa.Array, wanted: pa.DataType) -> pa.Array:
    given = array.type
    if types.is_decimal(wanted):
        if types.is_floating(given):  # a float stands for its shortest spelling
            array = pa.array([None if v is None else Decimal(v) for v in array.cast(pa.string()).to_pylist()])
        return array.cast(pa.decimal256(76, wanted.scale)).cast(wanted)
    if types.is_decimal(given) and types.is_floating(wanted):
        return array.cast(pa.string()).cast(wanted)
    return array.cast(wanted)


def reversibly(array: pa.Array, wanted: pa.DataType) -> pa.Array:
    """Arrow's safe casts still round floats and drop the time of day, so the way back is checked too."""
    pc = need("pyarrow.compute")

    result = convert(array, wanted)
    changed = pc.and_(pc.not_equal(convert(result, array.type), array), pc.equal(array, array))  # NaN aside
    if (row := pc.index(changed, True).as_py()) >= 0:
        raise UsageError(f"{array[row].as_py()} would become {result[row].as_py()}")
    return result


def offsets(lengths: Sequence[int | None]) -> pa.Array:
    """Arrow reads a NULL offset as a NULL list."""
    ends = accumulate((n or 0 for n in lengths), initial=0)
    return pa.array([None if n is None else at for at, n in zip(ends, [*lengths, 0], strict=True)], pa.int32())


def from_values(values: Sequence[Any], wanted: pa.DataType | None) -> pa.Array:
    """Converts Python's values. Given the type, Arrow would itself truncate 1.5 to 1, so it is only let infer."""
    if wanted is not None and types.is_nested(wanted):
        return from_nested(values, wanted)
    kinds = set(map(type, values)) - {type(None)}
    if any(issubclass(kind, datetime) for kind in kinds):
        if date in kinds or len({v.tzinfo is None for v in values if isinstance(v, datetime)}) > 1:
            raise UsageError("it mixes dates, times with a zone or times without one")
        if any(getattr(v, "nanosecond", 0) for v in values):
            raise UsageError("a time has nanoseconds")
    elif len(kinds) > 1 and kinds & {bool, date, str} and not all(issubclass(kind, str) for kind in kinds):
        if not all(kind.__name__.startswith("bool") for kind in kinds):
            raise UsageError(f"it mixes values of the types {', '.join(sorted(kind.__name__ for kind in kinds))}")
    if wanted is not None and types.is_decimal(wanted) and kinds <= {int, float, Decimal}:
        if float not in kinds:
            values = [None if v is None else Decimal(v) for v in values]
    array = whole(pa.array(values))
    return array if wanted is None else fit(array, wanted)


def from_nested(values: Sequence[Any], wanted: pa.DataType) -> pa.Array:
    for value in values:
        sized = hasattr(value, "__len__") and not isinstance(value, str | bytes)
        mapping = isinstance(value, Mapping)
        if value is not None and not (
            mapping if types.is_struct(wanted) else sized and not (mapping and is_list(wanted))
        ):
            raise UsageError(f"it holds a value of type {type(value).__name__}")
    if types.is_struct(wanted):
        if extra := {key for v in values if v is not None for key in v} - {f.name for f in wanted}:
            raise UsageError(f"it has no field {extra.pop()!r}")
        children = [from_values([None if v is None else v.get(f.name) for v in values], f.type) for f in wanted]
        mask = pa.array([v is None for v in values], pa.bool_())
        return pa.StructArray.from_arrays(children, fields=list(wanted), mask=mask)
    starts = offsets([None if v is None else len(v) for v in values])
    items = [item for v in values if v is not None for item in (v.items() if isinstance(v, Mapping) else v)]
    if not types.is_map(wanted):
        return pa.ListArray.from_arrays(starts, from_values(items, wanted.value_type))
    if not all(isinstance(item, tuple | list) and len(item) == 2 and item[0] is not None for item in items):
        raise UsageError("a map must be a dict or a list of pairs, and no key may be None")
    keys = from_values([key for key, _ in items], wanted.key_type)
    return pa.MapArray.from_arrays(starts, keys, from_values([value for _, value in items], wanted.item_type))
