"""Training data for MambaGesture."""
