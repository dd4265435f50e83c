"""Loads and validates the arrays of published data sets, without executing pickled code."""

import pickle
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..arrays import Array
from ..errors import MamboError

_NUMPY_CONSTRUCTORS = ("_reconstruct", "ndarray", "dtype", "scalar")
_ARRAY_STATE_LENGTH = 5  # version, shape, dtype, Fortran order, data


def validate_array(values: ArrayLike, *frame_shape: int) -> Array:
    """Return `values` as a finite float array of shape (frames, *frame_shape), frames >= 2."""
    array = np.asarray(values, float)
    if array.shape[1:] != frame_shape or len(array) < 2:
        raise MamboError(
            f"Expected at least 2 frames of shape {frame_shape}, but the array is {array.shape}."
        )
    if not np.isfinite(array).all():
        raise MamboError("The motion contains NaN or infinite values.")
    return array


class _PickledCall:
    """Records the arguments and state of a NumPy constructor instead of calling it."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments
        self.state: Any = ()

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _ArrayUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if module.startswith("numpy") and name in _NUMPY_CONSTRUCTORS:
            return _PickledCall
        raise MamboError(f"The pickle refers to {module}.{name}. Only arrays are allowed.")


def read_pickled_arrays(path: Path) -> dict[str, Array]:
    """Return the float32 and float64 arrays of a pickled dictionary, by key."""
    with path.open("rb") as file:
        try:
            contents = _ArrayUnpickler(file).load()
        except (pickle.UnpicklingError, EOFError, MemoryError, OverflowError) as error:
            raise MamboError(f"{path.name} is not a pickle, or is damaged.") from error
    arrays: dict[str, Array] = {}
    for name, value in contents.items():
        if not isinstance(value, _PickledCall) or len(value.state) != _ARRAY_STATE_LENGTH:
            continue
        _, shape, dtype, is_fortran_order, data = value.state
        type_code = dtype.arguments[0]
        if type_code in ("f4", "f8"):
            byte_order = dtype.state[1]
            flat = np.frombuffer(data, byte_order + type_code)
            arrays[name] = flat.reshape(shape, order="F" if is_fortran_order else "C")
    return arrays
