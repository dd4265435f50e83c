import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from support.source import ROOT


@pytest.mark.skipif(not find_spec("triton"), reason="no Triton for this platform")
def test_kernels_compile_and_launch_without_a_c_compiler(tmp_path):
    variables = {"PATH": "", "CC": str(tmp_path / "missing"), "TRITON_CACHE_DIR": str(tmp_path)}
    output = subprocess.check_output(
        [sys.executable, "-m", "support.mock_cuda"],
        cwd=ROOT / "tests",
        env=os.environ | variables,
        text=True,
    )
    assert output.split() == [
        "conv_kernel",
        "scan_backward_kernel",
        "scan_forward_kernel",
        "state_passing_kernel",
    ]
