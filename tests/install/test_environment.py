"""The swap of environments, whatever goes wrong and when."""

from pathlib import Path

import pytest

from installer import environment
from installer.environment import Replacement, python_in
from installer.output import InstallError


def make(venv, mark):
    python_in(venv).parent.mkdir(parents=True)
    (venv / "pyvenv.cfg").write_text(mark)
    python_in(venv).with_name("tool").write_text(f"#!{python_in(venv)}")


def left(venv):
    assert list(venv.parent.iterdir()) == [venv]
    return (venv / "pyvenv.cfg").read_text()


@pytest.fixture
def venv(tmp_path):
    make(tmp_path / "venv", "old")
    return tmp_path / "venv"


@pytest.mark.parametrize("packages", [True, False])
def test_the_new_environment_takes_the_place_and_the_files_of_the_old(venv, packages):
    (venv / "lib").mkdir()
    for name in ("notes", "lib/torch.py"):
        (venv / name).touch()
    with (change := Replacement(venv)).begun():
        make(change.new, "new")
        change.carry_over(packages)
        change.commit()
    assert left(venv) == "new" and (venv / "notes").exists()
    assert (venv / "lib/torch.py").exists() == packages
    assert python_in(venv).with_name("tool").read_text() == f"#!{python_in(venv)}"


@pytest.mark.parametrize("busy", ["venv", "venv" + environment.NEW])
def test_a_swap_that_is_refused_leaves_the_old(venv, monkeypatch, busy):
    def rename(source, target, real=Path.rename):
        if source.name == busy:
            raise PermissionError
        return real(source, target)

    monkeypatch.setattr(Path, "rename", rename)
    monkeypatch.setattr(environment, "BUSY_SECONDS", 0)
    with pytest.raises(InstallError, match="in use"), (change := Replacement(venv)).begun():
        make(change.new, "new")
        change.commit()
    assert left(venv) == "old"


def test_an_installer_that_was_killed_during_the_swap_is_undone(venv):
    change = Replacement(venv)
    make(change.new, "new")
    change.work.mkdir()
    venv.rename(change.work / "old")
    with change.begun():
        assert not change.new.exists()
    assert left(venv) == "old"


def test_a_second_installer_is_refused_and_touches_nothing(venv):
    with (first := Replacement(venv)).begun():
        make(first.new, "new")
        with pytest.raises(InstallError, match="Another installer"), Replacement(venv).begun():
            pass
        first.commit()
    assert left(venv) == "new"


@pytest.mark.parametrize("target", [".", "thesis.txt"])
def test_only_an_environment_is_replaced(tmp_path, target):
    (tmp_path / "thesis.txt").touch()
    change = Replacement((tmp_path / target).resolve())
    with pytest.raises(InstallError, match="not a virtual environment"), change.begun():
        pass
