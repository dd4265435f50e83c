"""How tools/test.py judges a run of pytest."""

import runpy
import subprocess
import sys

import pytest

from support.source import ROOT

Summary = runpy.run_path(str(ROOT / "tools" / "junit_report.py"))["Summary"]


@pytest.mark.parametrize(
    ("body", "expected_total"),
    [
        ("pass", "1 passed, 0 failed, 0 skipped"),
        ("assert False", "0 passed, 1 failed, 0 skipped"),
        ("pytest.skip('no CUDA GPU')", "0 passed, 0 failed, 1 skipped"),
        ("pytest.skip('the model has to be downloaded')", "0 passed, 1 failed, 0 skipped"),
        ("os._exit(11)", "0 passed, 1 failed, 0 skipped"),
    ],
)
def test_total_line(tmp_path, body, expected_total):
    (tmp_path / "test_one.py").write_text(f"import os, pytest\ndef test_one():\n    {body}\n")
    command = [sys.executable, "-m", "pytest", "--junitxml=report.xml"]
    status = subprocess.run(command, cwd=tmp_path, capture_output=True).returncode
    summary = Summary()
    summary.add_suite("suite", tmp_path / "report.xml", status)
    *listed_tests, total = summary.format_lines()
    assert total == expected_total
    assert len(listed_tests) == 1 - summary.passed_count
