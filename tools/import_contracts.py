"""An import-linter contract that lists the third-party packages which may be imported."""

import sys

from grimp import ImportGraph
from importlinter import Contract, ContractCheck, fields, output


class AllowedThirdPartyContract(Contract):
    """`source_modules` import no third-party package but `allowed_packages`, even indirectly."""

    source_modules = fields.SetField(subfield=fields.StringField())
    allowed_packages = fields.SetField(subfield=fields.StringField())

    def check(self, graph: ImportGraph, verbose: bool, **_options: object) -> ContractCheck:
        options = self.contract_options
        allowed = {*sys.stdlib_module_names, "mambo", *options["allowed_packages"]}
        violations = [
            f"{source} imports {imported}"
            for source in options["source_modules"]
            for imported in sorted(graph.find_upstream_modules(source, as_package=True))
            if imported.partition(".")[0] not in allowed
        ]
        return ContractCheck(kept=not violations, metadata={"violations": violations})

    def render_broken_contract(self, check: ContractCheck) -> None:
        for violation in check.metadata["violations"]:
            output.print_error(violation)
