"""SFM: motion from a text prompt."""
