"""A progress bar on standard error, shown only on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from ..reporting import PACKAGE_LOGGER, ProgressCallback

BAR_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"


@contextmanager
def show_progress() -> Iterator[ProgressCallback]:
    with (
        tqdm(total=1.0, bar_format=BAR_FORMAT, disable=None, leave=False) as bar,
        logging_redirect_tqdm([PACKAGE_LOGGER]),
    ):

        def update_bar(fraction: float, label: str) -> None:
            bar.set_description_str(label, refresh=False)
            bar.update(min(fraction, 1.0) - bar.n)

        yield update_bar
