"""Lips, expressions, blinks and eye movements. NumPy only, because it runs inside Blender."""
