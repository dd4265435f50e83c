"""Skeletons and motion, in NumPy only so that Blender can import them.

Coordinates are in metres with Y up. A body faces +Z, so its left is +X.
"""
