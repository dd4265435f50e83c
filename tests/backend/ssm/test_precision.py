import pytest
import torch

from mambo.backend.errors import MamboError
from mambo.backend.ssm import precision

CPU = torch.device("cpu")


@pytest.mark.parametrize(
    "has_bfloat16, setting, expected",
    [(True, "", torch.bfloat16), (True, "float32", torch.float32), (False, "", torch.float32)],
)
def test_matrix_products_use_the_selected_dtype(monkeypatch, has_bfloat16, setting, expected):
    monkeypatch.setattr(precision, "_cpu_supports_bfloat16", lambda: has_bfloat16)
    monkeypatch.setenv("MAMBO_PRECISION", setting)
    with precision.enable_autocast(CPU):
        assert (torch.eye(2) @ torch.eye(2)).dtype == expected


def test_unknown_precision_is_rejected(monkeypatch):
    monkeypatch.setenv("MAMBO_PRECISION", "half")
    with pytest.raises(MamboError, match="MAMBO_PRECISION is 'half'"):
        precision.get_autocast_dtype(CPU)
