"""Markdown tables of measurements."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike


def format_number(value: float) -> str:
    """About three significant digits, with no exponent. NaN is an empty cell."""
    if np.isnan(value):
        return ""
    if abs(value) >= 100:
        return f"{value:.0f}"
    if abs(value) >= 10:
        return f"{value:.1f}"
    return f"{value:.2f}"


def format_median_and_worst(values: ArrayLike, higher_is_better: bool = False) -> str:
    """The cell "median (worst)" of the `values` that are not NaN. It is empty if there are none."""
    values = np.asarray(values, float)
    values = values[~np.isnan(values)]
    if not len(values):
        return ""
    worst = values.min() if higher_is_better else values.max()
    return f"{format_number(np.median(values))} ({format_number(worst)})"


def print_row(*cells: str | float) -> None:
    """Floats are formatted by `format_number`."""
    texts = [
        format_number(cell) if isinstance(cell, float | np.floating) else str(cell)
        for cell in cells
    ]
    print(f"| {' | '.join(texts)} |", flush=True)


def print_header(*column_names: str) -> None:
    print()
    print_row(*column_names)
    print("|---" * len(column_names) + "|")


def print_summary_row(
    name: str, rows: Sequence[dict[str, float]], higher_is_better: Iterable[str] = ()
) -> None:
    """The median and the worst value of each key of `rows`. Prints nothing if there are none."""
    if rows:
        cells = [
            format_median_and_worst([row[key] for row in rows], key in higher_is_better)
            for key in rows[0]
        ]
        print_row(name, *cells)
