"""Counting with a trained model, with no dataset and no database."""

from replab_ml.counting.counter import SHIPPED_MODEL, Counter, load_counter

__all__ = ["SHIPPED_MODEL", "Counter", "load_counter"]
