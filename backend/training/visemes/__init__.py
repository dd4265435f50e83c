"""Training of the viseme network, on synthesised speech whose phone times are known."""
