"""A .vsix for this platform. It carries uv and llama.cpp, so it needs no Python and no compiler."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from installer.environment import python_in
from installer.project import ROOT
from installer.releases import write_checksums
from installer.uv import PROGRAM


def vscode_target() -> str:
    arm = platform.machine().lower() in ("arm64", "aarch64")
    return f"{sys.platform}-{'arm64' if arm else 'x64'}"


def build_extension(tools: Path, wheel: Path, scratch: Path, out: Path) -> None:
    """`tools` is an environment with uv."""
    prebuilt = scratch / "prebuilt"
    prebuilt.mkdir()
    for file in (wheel, python_in(tools).with_name(PROGRAM)):
        shutil.copy(file, prebuilt)
    for licence in tools.glob("**/uv-*.dist-info/licenses/*"):
        shutil.copy(licence, prebuilt / f"uv-{licence.name}")
    write_checksums(prebuilt)
    target, npm = vscode_target(), shutil.which("npm") or "npm"
    package = ["run", "package", "--", "--target", target, "--out", f"{out}/fim-lsp-{target}.vsix"]
    env = os.environ | {"FIM_LSP_PREBUILT": str(prebuilt)}
    for arguments in (["ci"], package):
        subprocess.run([npm, *arguments], cwd=ROOT / "editors/vscode", env=env, check=True)
