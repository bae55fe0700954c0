"""Copies each ORC file of a folder through pyarrow, in each version and codec."""

import sys
from pathlib import Path

from pyarrow import orc

CODECS = ["zlib", "zstd", "snappy", "lz4", "uncompressed"]

for path in Path(sys.argv[1]).glob("*.orc"):
    number = int(path.stem)
    orc.write_table(
        orc.read_table(path),
        path.with_suffix(".copy"),
        file_version=["0.11", "0.12"][number % 2],
        compression=CODECS[number % 5],
        dictionary_key_size_threshold=number % 3 / 2,
    )
