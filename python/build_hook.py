"""Builds the kerf program into the wheel, as its command. GOARCH picks the processor."""

import os
import shutil
import subprocess
import tempfile
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

MACHINES = {"amd64": "x86_64", "arm64": "aarch64"}


class ProgramHook(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if not shutil.which("go"):
            raise RuntimeError("building kerf-cuda from its source needs Go on PATH; a wheel does not")
        self.folder = tempfile.TemporaryDirectory()
        program, env = os.path.join(self.folder.name, "kerf"), os.environ | {"CGO_ENABLED": "0", "GOOS": "linux"}
        subprocess.run(
            ["go", "build", "-trimpath", "-ldflags=-s", "-o", program, "./cmd/kerf"], cwd=self.root, env=env, check=True
        )
        machine = MACHINES[subprocess.check_output(["go", "env", "GOARCH"], text=True).strip()]
        build_data["shared_scripts"][program] = "kerf"
        build_data.update(pure_python=False, tag=f"py3-none-manylinux_2_17_{machine}")

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.folder.cleanup()
