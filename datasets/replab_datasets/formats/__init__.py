"""The published formats and RepLab's own, read into and written from plain values."""
