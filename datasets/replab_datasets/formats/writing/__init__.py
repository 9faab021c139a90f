"""From a release to a folder or archive. `writer.py` is the way in."""
