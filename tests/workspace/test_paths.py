"""The gate and git, where Windows and macOS spell or find a file in their own ways."""

import os
import unicodedata
from dataclasses import replace
from pathlib import Path

import pytest

from fim_lsp.workspace import git, uris
from fim_lsp.workspace.access import Access
from fim_lsp.workspace.files import read_document
from fim_lsp.workspace.gate import Gate, Origin
from fim_lsp.workspace.listing import list_files
from fim_lsp.workspace.names import is_secret_file
from fim_lsp.workspace.paths import openable
from fim_lsp.workspace.rules import Rules
from tests.context.test_project import write
from tests.platforms import posix_only, windows_only

COMPOSED, DECOMPOSED = (unicodedata.normalize(form, "résumé.py") for form in ("NFC", "NFD"))
SPELLINGS = [(COMPOSED, DECOMPOSED), (DECOMPOSED, COMPOSED), ("Payroll.py", "payroll.py")]


@pytest.mark.parametrize(("listed", "opened"), SPELLINGS)
def test_a_rule_holds_for_every_spelling_of_a_name(tmp_path, listed, opened):
    origin, gate = Origin.on_disk(tmp_path / opened), Gate()
    assert not gate.refusal(origin, Rules())
    write(tmp_path, {".fimignore": listed})
    assert gate.refusal(origin, Rules()) == "excluded"
    gate.switch_off([(tmp_path / listed).as_uri()], [])
    assert gate.refusal(origin, Rules()) == "disabled"


def test_a_file_that_is_open_under_another_spelling_is_not_read_from_disk(tmp_path):
    write(tmp_path, {"a.py": "saved"})
    edited = replace(read_document(tmp_path / "a.py"), text="edited")
    access = Access(Gate(), edited, [tmp_path], [edited])
    if not (other := tmp_path / "A.py").exists():  # This disk tells the two apart.
        other.touch()
        assert not access.origin_of(other).is_open
        other.unlink()
        other.hardlink_to(edited.path)
    assert access.source_text(Origin.on_disk(other)) == "edited"


@pytest.fixture
def as_on_windows(monkeypatch):
    monkeypatch.setattr(uris, "WINDOWS", True)
    return uris.paths_in.__wrapped__


@pytest.mark.parametrize(
    "uri",
    [
        "file:///D%3A/repo/a.py",
        "file://localhost/D:/repo/a.py",
        "untitled:D:\\repo\\a.py",
        "diffview://D:/repo/.git/:0:/a.py",
        "gitsigns://D:\\repo\\.git//:0:a.py",
        "fugitive:\\\\\\D:\\repo\\.git\\\\0\\a.py",
        "review:/1?%7B%22path%22%3A%22D%3A%5Crepo%5Ca.py%22%7D",
    ],
)
def test_a_uri_keeps_its_drive(as_on_windows, uri):
    assert "D:/repo/a.py" in as_on_windows(uri)


def test_only_a_file_uri_names_a_network_share(as_on_windows):
    assert "//box/share/a.py" in as_on_windows("file://box/share/a.py")
    for uri in ("scp://box/share/a.py", "review:/1?path=%5C%5Cbox%5Cshare%5Ca.py"):
        assert not [path for path in as_on_windows(uri) if path.startswith(("//", "\\"))]
    assert uris.file_path("file://box/my%20share") == "//box/my share"
    assert uris.file_path("file:///c%3A/my%20repo") == "c:/my repo"


def test_tools_keep_their_logins_elsewhere_on_windows():
    roaming = "C:\\Users\\me\\AppData\\Roaming\\"
    for name in ("gcloud\\credentials.db", "GitHub CLI\\hosts.yml", "gnupg\\a", "terraform.rc"):
        assert is_secret_file(roaming + name)
    assert not is_secret_file(roaming + "Code\\User\\settings.json")


def test_a_git_in_the_current_folder_is_not_run(tmp_path, monkeypatch):
    for name in ("git", "git.exe"):
        (tmp_path / name).touch(0o755)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", os.curdir, prepend=os.pathsep)
    assert git.run_git(tmp_path, "--version").startswith(b"git version")


@posix_only
def test_apples_stub_is_passed_over(tmp_path, monkeypatch):
    for name in ("stub", "real"):
        write(tmp_path, {f"{name}/git": f"#!/bin/sh\necho {name}\n"})
        (tmp_path / name / "git").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/stub:{tmp_path}/real")
    monkeypatch.setattr(git, "_is_apples_stub", lambda path: path.endswith("stub/git"))
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "darwin")
        assert git.run_git(tmp_path) == b"real\n"


def test_git_may_name_a_file_in_bytes_that_are_not_utf8():
    (change,) = git.file_changes(b":100644 100644 a b M\0caf\xe9.py\0")
    assert change.path == "caf\udce9.py"


def test_a_rule_in_a_very_deep_folder_holds(tmp_path):
    folder = tmp_path.joinpath(*["deep" * 20] * 4)
    write(Path(openable(str(folder))), {".fimignore": "a.py"})
    assert Rules().excludes(str(folder / "a.py"))
    assert not Rules().excludes(str(folder / "b.py"))


@windows_only
def test_a_short_name_is_judged_by_the_long_one(tmp_path):
    import ctypes

    write(tmp_path, {".npmrc": ""})
    short = ctypes.create_unicode_buffer(1024)
    ctypes.windll.kernel32.GetShortPathNameW(str(tmp_path / ".npmrc"), short, len(short))
    assert Rules().excludes(short.value)


@windows_only
def test_a_junction_is_not_entered(tmp_path):
    import _winapi

    write(tmp_path, {"a.py": ""})
    _winapi.CreateJunction(str(tmp_path), str(tmp_path / "loop"))
    assert list(list_files(tmp_path)) == [tmp_path / "a.py"]
