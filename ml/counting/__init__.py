"""Counting with a trained model, with no dataset and no database."""

from ml.counting.counter import SHIPPED_MODEL, Counter, load_counter
from ml.counting.files import count

__all__ = ["SHIPPED_MODEL", "Counter", "count", "load_counter"]
