"""Has a checkout of release 95151ae write its fixtures. README.md says how to run this.

The imports below are that checkout's, not today's.
"""

import os
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

from fim_lsp.catalog.locate import locate
from tests.editors.nvim_editor import neovim, plugin
from tests.evaluate.conftest import Repository
from tests.lsp.client import Client

FOLDER = Path(__file__).resolve().parent / "95151ae"
INPUTS = ("code", "commands.toml", "config.toml", "problems.jsonl")
NOT_KEPT = ("*.gguf", "*.safetensors", "*.lock", "README.md")
PICK = """
vim.ui.select = function(models, _, choose)
  choose(vim.iter(models):find(function(model) return model.name == "ledger-tuned" end))
end
"""


def run(line):
    command = [sys.executable, "-m", "fim_lsp", *shlex.split(line)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout


def build_examples(scratch):
    repository = Repository(scratch / "ledger")
    repository.commit({"a.py": "total = 0\nprint(total)\n", "b.go": "package b\n"})
    repository.commit({"a.py": "total = 0\ntotal += fee(account)\nprint(total)\n"})
    repository.commit({"a.py": "total = 10\ntotal += fee(account)\nprint(total)\n"})
    repository.commit({"b.go": "package b\nvar rate = 2\n"})
    run(f"eval build {repository.path} --out examples")


def type_and_accept(model):
    with Client("--model", model) as client:
        client.ready()
        for name in ("add", "subtract", "multiply"):
            before = f"def {name}(a, b):\n    ret"
            for item in client.complete(before + "▮\n")[:1]:
                client.show(before + item["insertText"] + "▮\n")
        client.complete("▮word\n", trigger=2)


def pick_in_neovim(scratch):
    choice = scratch / "DATA/nvim/fim-lsp/model"
    config = PICK + plugin("{}")
    with neovim("0.12", scratch, config, FIM_LSP_MODELS=Path("models").resolve()) as editor:
        editor.command("FimLsp model")
        editor.wait(choice.exists)
    shutil.copytree(choice.parent, "nvim/fim-lsp")


def write(scratch):
    starter = locate("starter", lambda *_: None)
    # Relative paths keep this machine's folders out of the files.
    os.environ.update(
        FIM_LSP_CONFIG=str(Path("config.toml").resolve()),
        FIM_LSP_MODELS="models",
        FIM_LSP_STATS="stats.json",
        FIM_LSP_RUNTIME=str(scratch),
    )
    commands = tomllib.loads(Path("commands.toml").read_text())
    build_examples(scratch)
    for key, line in commands["runs"].items():
        run(f"{line} --sample 2 --runs runs/{key}")
    run(commands["data"])
    run(commands["tune"])
    for model in (starter, "tiny.gguf"):
        type_and_accept(model)
    pick_in_neovim(scratch)
    printed = Path("printed")
    printed.mkdir()
    (printed / "stats.json").write_bytes(run("stats --json"))
    for key in commands["runs"]:
        report = run(f"eval report runs/{key} --json")
        (printed / f"{key}.json").write_bytes(report.replace(os.getcwdb() + b"/", b""))


if __name__ == "__main__":
    with TemporaryDirectory() as work, TemporaryDirectory() as scratch:
        subprocess.run(["cp", "-r", *INPUTS, work], cwd=FOLDER, check=True)
        shutil.copy(sys.argv[1], Path(work, "tiny.gguf"))
        os.chdir(work)
        write(Path(scratch))
        shutil.rmtree(FOLDER)
        shutil.copytree(work, FOLDER, ignore=shutil.ignore_patterns(*NOT_KEPT))
