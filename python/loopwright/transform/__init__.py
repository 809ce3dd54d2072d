"""The transformations that are written in Python. The modules for the rest come from `_paths.py`."""
