"""Where the members of a group stand."""

import numpy as np

from ..arrays import Array


def compute_formation(name: str, count: int) -> Array:
    """(count,) floor positions, forward + i leftward, with neighbours at least 1 apart.

    The first is the lead's. Their mean is 0.
    """
    indices = np.arange(count)
    sides = (indices + 1) // 2 * (-1) ** indices  # 0, -1, 1, -2, 2
    positions: Array
    if name == "line":
        positions = 1j * sides
    elif name == "wedge":
        positions = 0.8j * sides - 0.6 * np.abs(sides)
    elif name == "circle":
        positions = np.exp(2j * np.pi * indices / count) / (2 * np.sin(np.pi / max(count, 2)))
    else:  # rows, of which every second one shows in the gaps of the one before
        rows, columns = np.divmod(indices, int(np.ceil(np.sqrt(2 * count))))
        positions = 1j * (sides[columns] + rows % 2 / 2) - rows * np.sqrt(0.75)
    return positions - positions.mean()
