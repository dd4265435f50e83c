"""The ordered corrections between a decoded take and its keys. NumPy only."""
