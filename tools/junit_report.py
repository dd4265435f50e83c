"""Reads pytest's JUnit reports, and judges their skips."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

# A test may be skipped only for hardware or a platform that is absent.
ALLOWED_SKIP_REASON = re.compile(r"\b(GPUs?|platform|Linux|macOS|Windows|POSIX|Blender \d)\b")


@dataclass(kw_only=True)
class Summary:
    passed_count: int = 0
    failures: list[str] = field(default_factory=list)
    skips: list[str] = field(default_factory=list)

    def add_suite(self, suite_name: str, report_path: Path, exit_status: int) -> None:
        """A suite that fails without a failing test, as in a crash, counts as one failure."""
        previous_failure_count = len(self.failures)
        if report_path.exists():
            for case in ElementTree.parse(report_path).iter("testcase"):
                self._add_case(f"{suite_name}: {case.get('classname')}::{case.get('name')}", case)
        if exit_status and len(self.failures) == previous_failure_count:
            self.failures.append(f"{suite_name}: pytest exited with status {exit_status}")

    def _add_case(self, name: str, case: ElementTree.Element) -> None:
        skip = case.find("skipped")
        if case.find("failure") is not None or case.find("error") is not None:
            self.failures.append(name)
        elif skip is None:
            self.passed_count += 1
        elif ALLOWED_SKIP_REASON.search(reason := skip.get("message", "")):
            self.skips.append(f"{name} ({reason})")
        else:
            self.failures.append(f"{name} was skipped, not for hardware or a platform ({reason})")

    def format_lines(self) -> list[str]:
        return [
            *(f"SKIPPED {skip}" for skip in self.skips),
            *(f"FAILED {failure}" for failure in self.failures),
            f"{self.passed_count} passed, {len(self.failures)} failed, {len(self.skips)} skipped",
        ]
