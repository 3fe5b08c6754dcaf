"""The staged change as context for a commit message."""

import os
import subprocess
from contextlib import contextmanager
from urllib.parse import quote

import pytest

from fim_lsp.syntax.languages import UNKNOWN
from fim_lsp.workspace.documents import Document
from tests.context.providers.scene import Scene
from tests.context.test_project import write
from tests.text.fakes import PASSWORD
from tests.workspace.test_history import Typist

OLD = "def total(a):\n    b = 1\n    c = 2\n    return a\n"
NEW = OLD.replace("return a", "return a + b")
FIX = ("z.py.diff", "@@ def total(a):\n     c = 2\n-    return a\n+    return a + b\n")
GIT = (
    "git",
    "-c",
    "user.name=A",
    "-c",
    "user.email=a@example.org",
    "-c",
    "protocol.file.allow=always",
)


def git(folder, *words):
    subprocess.run([*GIT, "-C", folder, *words], check=True, capture_output=True)


def stage(folder, files):
    write(folder, files)
    git(folder, "add", "-A", "-f")


def repository(folder, files):
    git(folder.parent, "init", folder.name)
    stage(folder, files)
    git(folder, "commit", "-m", "First")
    return folder


@contextmanager
def committing(folder, *options):
    """Git waits for its editor, as it does while the user writes. Gives the message's path."""
    env = os.environ | {"GIT_EDITOR": 'f() { echo "$1"; read _; }; f'}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [*GIT, "commit", *options], cwd=folder, env=env, text=True, **pipes
    ) as run:
        yield str((folder / run.stdout.readline().strip()).resolve())


def passages(folder, *options):
    scene = Scene(folder, roots=[])
    with committing(folder, *options) as message:
        return scene.passages(scene.open(message))


def test_the_fix_comes_before_tests_and_nothing_else_comes(tmp_path):
    folder = repository(tmp_path / "r", {"z.py": OLD, "open.py": "total = 1\n", "gone.py": "x\n"})
    (folder / "gone.py").rename(folder / "moved [1].py")
    stage(folder, {"z.py": NEW, "tests/test_a.py": "check()", "uv.lock": "pinned\n"})
    scene = Scene(folder)
    scene.open("open.py").type("edited")
    with committing(folder, "-v") as message:
        assert scene.passages(scene.open(message).type("Fix total")) == [
            ("moved [1].py.diff", "rename from gone.py\n"),
            FIX,
            ("tests/test_a.py.diff", "new file\n@@\n+check()\n"),
        ]


@pytest.mark.parametrize("options", [["-a"], ["z.py"]])
def test_what_the_commit_itself_stages(tmp_path, options):
    folder = repository(tmp_path / "r", {"z.py": OLD.replace("\n", "\r\n")})
    write(folder, {"z.py": NEW.replace("\n", "\r\n")})
    assert passages(folder, *options) == [FIX]


def test_the_first_commit(tmp_path):
    git(tmp_path, "init")
    stage(tmp_path, {"a.py": "x = 1\n"})
    assert passages(tmp_path) == [("a.py.diff", "new file\n@@\n+x = 1\n")]


@pytest.mark.parametrize("kind", ["worktree", "submodule"])
def test_a_message_outside_its_work_tree(tmp_path, kind):
    folder = repository(tmp_path / "r", {"z.py": OLD})
    if kind == "worktree":
        git(folder, "worktree", "add", inner := tmp_path / "linked")
    else:
        git(repository(tmp_path / "outer", {"a": ""}), "submodule", "add", folder, "sub")
        inner = tmp_path / "outer/sub"
    stage(inner, {"z.py": NEW})
    assert passages(inner) == [FIX]


def test_the_input_box_of_vs_code(tmp_path):
    folder = repository(tmp_path / "my repo", {"z.py": OLD})
    stage(folder, {"z.py": NEW})
    uri = "vscode-scm:git/scm0/input?" + quote("rootUri=" + quote(folder.as_uri(), ""), "")
    scene = Scene(folder)
    box = Typist(scene.changed, "", document=Document(uri, UNKNOWN, "", "scminput"))
    assert scene.passages(box) == [FIX]


def test_no_excluded_file_and_no_secret_enters_even_with_the_verbose_diff(tmp_path):
    key = f'password = (\n\n\n    "{PASSWORD}"\n)\n'
    files = {
        "z.py": key + "\n" * 9 + OLD,
        "private/a.py": "canary = 1\n" * 9,
        ".fimignore": "private/",
    }
    folder = repository(tmp_path / "r", files)
    (folder / "private/a.py").rename(folder / "public.py")
    changed = key.replace(f'"{PASSWORD}"', "ask()") + "\n" * 9 + NEW
    stage(folder, {"z.py": changed, ".env": "canary=2\n", "private/b.py": "canary = 3\n"})
    scene = Scene(folder)
    with committing(folder, "-v") as message:
        typist = scene.open(message)
        assert "canary" in typist.text
        assert scene.passages(typist) == [FIX]
        assert "canary" not in scene.context(typist).prompt_text
        typist.set(typist.text.replace(">8", ""))
        assert "canary" not in scene.context(typist).prompt_text


def test_no_program_that_the_repository_names_is_run(tmp_path, monkeypatch):
    folder = repository(tmp_path / "r", {"z.py": OLD, ".gitattributes": "*.py diff=own"})
    stage(folder, {"z.py": NEW})
    for name in ("core.fsmonitor", "core.pager", "diff.external", "diff.own.textconv"):
        git(folder, "config", name, f"touch {tmp_path}/ran; cat")
    monkeypatch.setenv("GIT_INDEX_FILE", "elsewhere")
    scene = Scene(folder)
    assert scene.passages(scene.open(".git/COMMIT_EDITMSG")) == [FIX]
    assert not (tmp_path / "ran").exists()
