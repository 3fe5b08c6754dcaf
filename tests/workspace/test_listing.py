import os

import pytest

from fim_lsp.workspace.listing import list_files
from tests.evaluate.conftest import Repository
from tests.platforms import WINDOWS, posix_only

ODD = "é .py" if WINDOWS else '"é\n.py'
IN_ORDER = ["B.py", "a.py", "z.py", "a/z.py", f"a/b/{ODD}", "a-b/a.py", "a.b/a.py"]


def names(root):
    return [file.relative_to(root).as_posix() for file in list_files(root)]


def touch(root, *files):
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        (root / file).touch()


@pytest.fixture
def project(tmp_path):
    return Repository(tmp_path / "project")


def test_git_and_the_walk_give_the_same_files_in_the_same_order(project):
    project.commit(dict.fromkeys([*IN_ORDER[::2], "vendor/a.py"], ""))
    touch(project.path, *IN_ORDER[1::2], "a/node_modules/a.js")
    (project.path / "link").symlink_to("a")
    assert names(project.path) == IN_ORDER
    assert names(project.path / "a") == ["z.py", f"b/{ODD}"]
    (project.path / ".git").rename(project.path.with_name("gone"))
    assert names(project.path) == IN_ORDER


def test_ignored_files_are_listed_only_without_git(project, monkeypatch):
    project.commit({".gitignore": "out/"})
    touch(project.path, "out/a.py")
    assert names(project.path) == [".gitignore"]
    monkeypatch.setenv("PATH", "")
    assert names(project.path) == [".gitignore", "out/a.py"]


def test_the_disk_counts_where_the_index_is_stale(project):
    project.commit(dict.fromkeys(["gone.py", "was_file", "was_folder/a.py"], ""))
    for name in ("gone.py", "was_file"):
        (project.path / name).unlink()
    (project.path / "was_folder").rename(project.path / "was_file")
    (project.path / "was_folder").symlink_to("was_file")
    assert names(project.path) == ["was_file/a.py"]


def test_submodules_and_nested_clones_are_entered(project):
    for name in ("copied", "module"):
        Repository(project.path / name).commit({"a.py": ""})
    project.commit({})
    (project.path / "copied/.git").rename(project.path.with_name("gone"))
    Repository(project.path / "clone").commit({".gitignore": "out.py"})
    touch(project.path, "module/new.py", "clone/out.py")
    assert names(project.path) == [
        "clone/.gitignore",
        "copied/a.py",
        "module/a.py",
        "module/new.py",
    ]
    assert names(project.path / "copied") == ["a.py"]


@posix_only
def test_the_repositorys_file_monitor_is_not_run(project, tmp_path):
    monitor, mark = tmp_path / "monitor", tmp_path / "ran"
    monitor.write_text(f"#!/bin/sh\ntouch '{mark}'\n")
    os.chmod(monitor, 0o755)
    project.commit({"a.py": ""})
    project.git("config", "core.fsmonitor", monitor)
    assert names(project.path) == ["a.py"]
    assert not mark.exists()
    project.git("ls-files", "--others")
    assert mark.exists()
