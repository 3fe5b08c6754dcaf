"""What a Python is, and which wheels it takes. That Python runs this file to tell."""

from __future__ import annotations

import json
import platform
import sys
import sysconfig
from typing import NamedTuple


class Interpreter(NamedTuple):
    version: tuple[int, ...]
    # How the platform tags of its wheels begin and end.
    system: str
    processor: str

    def takes(self, tag: str) -> bool:
        """uv checks the system's version."""
        return tag.startswith(self.system) and tag.endswith(self.processor)


def this_interpreter() -> Interpreter:
    system, processor = sys.platform, platform.machine()
    if system == "win32":
        # An emulated Python takes the wheels of the processor that it was built for.
        system, _, processor = sysconfig.get_platform().partition("-")
    elif system == "darwin":
        system = "macosx"
    elif system == "linux":
        musl = "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")
        system = "musllinux" if musl else "manylinux"
    return Interpreter(sys.version_info[:2], system, processor)


if __name__ == "__main__":
    print(json.dumps(this_interpreter()))
