"""The benchmark of every command and function. `__main__.py` runs it."""
