"""MambaGesture: speech to gesture."""
