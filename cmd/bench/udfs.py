"""The kernels as Python UDFs, in the forms that the peers take."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

# The fastest plain Python that we know: a table turns separators into spaces, and split drops them.
TABLE = bytes(c if c >= 0x80 else ord(chr(c).lower() if chr(c).isalnum() else " ") for c in range(256))
DASHES = TABLE.replace(b" ", b"-")


def slug(text: str | None) -> str | None:
    return None if text is None else b"-".join(text.encode().translate(TABLE).split()).decode()


def slug_arrow(texts: pa.Array) -> pa.Array:
    """Works on a column's bytes with NumPy."""
    filled = texts.cast(pa.string()).fill_null("")
    _, offset_buffer, data_buffer = filled.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32)[filled.offset : filled.offset + len(filled) + 1]
    data = np.frombuffer(data_buffer.to_pybytes()[offsets[0] : offsets[-1]].translate(DASHES), np.uint8)
    offsets = offsets - offsets[0]
    in_word = data != ord("-")
    after_word = np.concatenate([[False], in_word])
    after_word[offsets] = False
    keep = in_word | after_word[:-1]
    ends = (offsets - np.searchsorted(np.flatnonzero(~keep), offsets)).astype(np.int32)
    slugs = pa.StringArray.from_buffers(len(filled), pa.py_buffer(ends), pa.py_buffer(data[keep]))
    return pc.if_else(texts.is_valid(), pc.ascii_rtrim(slugs, "-"), None)  # type: ignore[attr-defined]


def slug_pandas(texts: pd.Series) -> pd.Series:
    """What both the Python plugin and Spark's pandas UDF run."""
    return texts.map(slug, na_action="ignore")


def mask(text: str) -> str:
    name, at, domain = text.rpartition("@")
    return f"{name[:1]}***@{domain}" if at else f"{text[:1]}***"


def net(price: float, quantity: float, discount: float) -> float:
    return price * quantity * (1 - discount)


def net_arrow(price: pa.Array, quantity: pa.Array, discount: pa.Array) -> pa.Array:
    """Takes columns without NULLs."""
    return pa.array(price.to_numpy() * quantity.to_numpy() * (1 - discount.to_numpy()))
