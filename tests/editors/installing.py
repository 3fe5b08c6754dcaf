"""What both editors' tests of installing and downloading share."""

import os
import re
import shutil
import sys
from pathlib import Path

from platformdirs import user_cache_path

# The options, the cancelling and the exit status are the real installer's.
SCRIPT = """
import json, sys, time
from pathlib import Path

here = Path(__file__).parent
sys.path.insert(0, str(here))
from installer import main

def install(options):
    (here / "options").write_text(json.dumps(vars(options) | {"cwd": Path.cwd()}, default=str))
    try:
        main.say("Compiling llama.cpp: 42%")
        while (plan := (here / "plan").read_text()) not in ("fail", "succeed"):
            time.sleep(0.01)
    except KeyboardInterrupt:
        (here / "cleaned").touch()
        raise
    if plan == "fail":
        raise main.InstallError("The disk of Zoë is full.")
    if not (program := options.into / "bin" / "fim-lsp").exists():
        program.parent.mkdir(parents=True)
        program.symlink_to(PROGRAM)
    main.say("Installed fim-lsp.")

main.install = install
sys.exit(main.main())
"""


class ScriptedInstaller:
    """Takes the place of install.py in a copy of the project."""

    def __init__(self, folder):
        self.folder = folder
        script = f"PROGRAM = {shutil.which('fim-lsp')!r}{SCRIPT}"
        (folder / "install.py").write_text(script, encoding="utf-8")

    def will(self, plan):
        """The plan is "wait", "fail" or "succeed"."""
        (self.folder / "cleaned").unlink(missing_ok=True)
        (self.folder / "plan").write_text(plan)

    def cleaned_up(self):
        return (self.folder / "cleaned").exists()


def new_machine(folder):
    """The environment of a user who has Python, and no fim-lsp."""
    (folder / "bin").mkdir()
    (folder / "bin" / "python3").symlink_to(Path(sys.executable).resolve())
    others = [one for one in os.get_exec_path() if not shutil.which("fim-lsp", path=one)]
    return {
        "PATH": os.pathsep.join([str(folder / "bin"), *others]),
        "HOME": str(folder),
        "FIM_LSP_WHEEL_INDEX": "",
        # The packages need not be fetched for every run.
        "UV_CACHE_DIR": os.environ.get("UV_CACHE_DIR", str(user_cache_path("uv"))),
    }


def stall(hub, tens):
    """Returns what an editor shows once the download has come that many tenths, and waits."""
    hub.stall_at = len(hub.content) * (10 * tens + 9) // 100
    return re.compile(rf": {tens}\d%")


def assert_resumed(hub, folder, percents):
    """A download that was interrupted twice went on each time, and left only the model."""
    starts = sorted(set(hub.starts))
    assert len(starts) >= 3 and hub.starts.count(0) == 1 and hub.starts == sorted(hub.starts)
    assert percents == sorted(percents) and len(set(percents)) >= 3
    files = [*folder.glob("models/qwen*/**/*"), *folder.glob("hub/**/*")]
    (model,) = (file for file in files if file.is_file())
    assert model.suffix == ".gguf" and model.read_bytes() == hub.content
