"""Runs one script of benchmarks/, in real Blender on the built zip or else in the backend."""

import argparse
from pathlib import Path

import environments

BLENDER_BENCHMARKS = ["dance", "text", "gesture", "directing", "teaching", "speed", "rigs"]
BLENDER_BENCHMARKS += ["contact_sheet", "staging", "dialogue", "control_rigs"]
BACKEND_BENCHMARKS = ["overfit", "peers", "gpu", "postprocess", "production_text"]
BACKEND_BENCHMARKS += ["text_constraints", "songs", "choreography", "lips"]


def install_peer_libraries(python: Path) -> None:
    """The implementations that `peers` compares with. mamba-ssm is built without CUDA."""
    install = ("pip", "install", "--python", python)
    environments.run_uv(*install, "einops", "mambapy", "matplotlib")
    environments.run_uv(
        *(*install, "--no-deps", "--no-build-isolation", "mamba-ssm"),
        variables={"MAMBA_FORCE_BUILD": "TRUE", "MAMBA_SKIP_CUDA_BUILD": "TRUE"},
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to the script.")
    parser.add_argument("name", choices=[*BLENDER_BENCHMARKS, *BACKEND_BENCHMARKS])
    parser.add_argument(
        "--blender", choices=environments.BLENDER_RELEASES, default=environments.DEFAULT_BLENDER
    )
    options, script_arguments = parser.parse_known_args()

    python = worker_python = environments.create_backend_environment(for_development=True)
    if options.name in BLENDER_BENCHMARKS:
        python = environments.create_blender_environment(options.blender)
        environments.build_zip(python)
    if options.name == "peers":
        install_peer_libraries(worker_python)
    environments.run_command(
        python,
        f"benchmarks/{options.name}.py",
        *script_arguments,
        variables=environments.create_variables(worker_python),
    )


if __name__ == "__main__":
    main()
