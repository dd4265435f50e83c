"""Clip folders, and importers that convert published data sets to them."""
