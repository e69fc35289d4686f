"""Compiles the checkout's protos into drpc/v1 whenever the package is built."""

import subprocess
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Protos(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        protos = Path(self.root).resolve().parents[1] / "protos"
        sources = sorted(protos.glob("drpc/v1/*.proto"))
        if not sources:
            raise FileNotFoundError(f"no protos in {protos}; build the package inside a checkout of drpc")
        outputs = [f"--{kind}_out={self.root}" for kind in ("python", "pyi", "grpc_python")]
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", f"-I{protos}", *outputs, *sources], check=True)
        Path(self.root, "drpc/v1/__init__.py").touch()
