"""One reader for tables as people save them: CSV, TSV, XLSX, JSON and JSONL."""

from countboard.tables.reader import read_stream, read_table
from countboard.tables.rows import Row

__all__ = ["Row", "read_stream", "read_table"]
