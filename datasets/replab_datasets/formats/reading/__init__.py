"""From a folder, archive or table to plain values. `reader.py` is the way in."""
