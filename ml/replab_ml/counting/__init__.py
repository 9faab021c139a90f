"""Counting with a trained model, with no dataset and no database."""

from replab_ml.counting.counter import SHIPPED_MODEL, Counter, load_counter
from replab_ml.counting.files import count

__all__ = ["SHIPPED_MODEL", "Counter", "count", "load_counter"]
