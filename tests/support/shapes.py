"""Triangles for tests that need no Blender."""

import numpy as np

SIDES = (0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)


def create_box(lower, upper):
    """(12, 3, 3), with outward normals."""
    box = lower, upper
    vertices = np.array([(x[0], y[1], z[2]) for x in box for y in box for z in box], float)
    return vertices[[face for a, b, c, d in SIDES for face in ((a, b, c), (a, c, d))]]
