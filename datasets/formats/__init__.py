"""The published formats and RepLab's own, read into and written from plain values."""

from datasets.formats.imported import Imported, ReadOptions
from datasets.formats.reading import read, read_together

__all__ = ["Imported", "ReadOptions", "read", "read_together"]
