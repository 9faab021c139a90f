"""The published formats and RepLab's own, read into and written from plain values."""

from replab_datasets.formats.imported import Imported, ReadOptions
from replab_datasets.formats.reading import read, read_together

__all__ = ["Imported", "ReadOptions", "read", "read_together"]
