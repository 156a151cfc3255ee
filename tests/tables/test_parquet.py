"""Parquet files that are damaged, or far larger inside than out."""

import io
import random

import pyarrow
import pytest
from pyarrow import parquet

import thence
from thence_kb.tables import read_table


def packed(columns, **options):
    file = io.BytesIO()
    parquet.write_table(pyarrow.table(columns), file, **options)
    return file.getvalue()


def test_parquet_cannot_unpack_past_the_limit():
    content = packed({"a": ["x" * 1000] * 3000}, compression="zstd", use_dictionary=False)
    assert len(content) < 1 << 16
    with pytest.raises(thence.LimitExceeded, match="at most 2 MiB"):
        read_table("t.parquet", io.BytesIO(content), limit=2 << 20)


def test_damaged_parquet_is_read_or_refused():
    content = packed({"a": ["x", None, "é"], "b": [1, 2, 3], "c": [0.5, None, 2.0]}, store_schema=False)
    chance, refused = random.Random(0), 0
    for _ in range(500):
        damaged = bytearray(content)
        damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        try:
            list(read_table("t.parquet", io.BytesIO(damaged)).batches())
        except thence.Error as fault:
            assert fault.position.file == "t.parquet"
            refused += 1
    assert refused > 50
