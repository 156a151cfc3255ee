"""The one reader of CSV, TSV and Parquet, for fact tables, batch scoring and learning."""

from thence_kb.tables.labels import NO_NUMBER, among, is_number, match_labels, match_words
from thence_kb.tables.reader import MAX_TABLE_BYTES, read_table
from thence_kb.tables.table import ROW_LABELS, Batch, Column, ColumnType, Table

__all__ = [
    "MAX_TABLE_BYTES",
    "NO_NUMBER",
    "ROW_LABELS",
    "Batch",
    "Column",
    "ColumnType",
    "Table",
    "among",
    "is_number",
    "match_labels",
    "match_words",
    "read_table",
]
