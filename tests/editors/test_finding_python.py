"""How each plugin finds what runs the installer. Windows and macOS are only pretended here."""

import json
import os
import shutil
import subprocess

import pytest

from tests.editors.nvim_editor import ROOT, find_neovim
from tests.editors.vscode_server import EXTENSION
from tests.tools import missing

pytestmark = pytest.mark.slow
UV = ["run", "--no-project", "--no-config", "--python", ">=3.9"]
NODE = """
const [bundle, platform, chosen, bundledUv] = process.argv.slice(1);
const fs = require("fs");
Object.defineProperty(process, "platform", { value: platform });
if (platform === "win32") fs.statSync = () => { throw new Error("EACCES"); };
require(bundle).findPython(chosen, bundledUv).catch(() => null)
  .then((command) => console.log(JSON.stringify(command)));
"""
LUA = """
local feature, has = ({ darwin = "mac", win32 = "win32" })[arg[2]], vim.fn.has
vim.opt.rtp:append(arg[1])
vim.fn.has = function(name) return name == feature and 1 or has(name) end
if feature == "win32" then
  vim.fn.exepath = function() return "" end
end
local command = require("fim-lsp.python").command()
io.write((vim.json.encode(command or vim.NIL):gsub("\\\\?/\\\\?/", "/")))
"""


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    if not (esbuild := EXTENSION / "node_modules/.bin/esbuild").exists():
        missing("esbuild")
    bundle = tmp_path_factory.mktemp("bundle") / "python.js"
    options = ["--bundle", "--platform=node", f"--outfile={bundle}"]
    subprocess.run([esbuild, EXTENSION / "src/python.ts", *options], check=True)
    return bundle


def in_vscode(bundle, home, path, platform="linux", chosen=""):
    arguments = [bundle, platform, chosen, home / "prebuilt/uv"]
    return output([shutil.which("node"), "-e", NODE, *arguments], home, path)


def output(command, home, path):
    environment = {"HOME": str(home), "PATH": os.pathsep.join(map(str, path))}
    return json.loads(subprocess.check_output(command, env=environment, cwd=home))


@pytest.fixture(params=["vscode", "neovim"])
def find(request, tmp_path):
    def in_neovim(path, platform="linux"):
        (script := tmp_path / "find.lua").write_text(LUA)
        command = [find_neovim("0.10"), "--clean", "-l", script, ROOT / "editors/nvim", platform]
        return output(command, tmp_path, path)

    if request.param == "neovim":
        return in_neovim
    return lambda *given: in_vscode(request.getfixturevalue("bundle"), tmp_path, *given)


def program(path, status=0, mode=0o755):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\necho 'True uv '\nexit {status}\n")
    path.chmod(mode)
    return str(path)


def test_one_that_fails_or_is_in_the_working_directory_is_passed_over(find, tmp_path):
    program(tmp_path / "python3")
    program(tmp_path / "old/python3", status=1)
    path = [".", "", tmp_path / "old", tmp_path / "new"]
    assert find(path) is None
    uv = program(tmp_path / ".local/bin/uv")
    assert find(path) == [uv, *UV, "python"]
    python = program(tmp_path / "new/python3")
    assert find(path) == [python]


def test_the_stores_python_is_found_though_it_cannot_be_read(find, tmp_path):
    program(tmp_path / "apps/python3.exe", status=49)
    python = program(tmp_path / "apps/python.exe")
    assert find([f'"/{tmp_path}/apps"'], "win32") == [python]


def test_apples_stub_is_not_run_without_the_developer_tools(find, tmp_path):
    if os.path.exists("/usr/bin/xcode-select"):
        pytest.skip("This machine may have the developer tools.")
    assert find(["/usr/bin"], "darwin") != ["/usr/bin/python3"]
    uv = program(tmp_path / "uv")
    assert find([tmp_path], "darwin") == [uv, *UV, "--managed-python", "python"]


def test_the_setting_comes_first_and_then_a_bundled_uv_that_works(bundle, tmp_path):
    python = program(tmp_path / "python3")
    uv = program(tmp_path / "prebuilt/uv", mode=0o644)
    assert in_vscode(bundle, tmp_path, [tmp_path])[0] == uv
    assert in_vscode(bundle, tmp_path, [], chosen="~/python3") == [python]
    assert in_vscode(bundle, tmp_path, [tmp_path], chosen=shutil.which("true")) is None
    program(tmp_path / "prebuilt/uv", status=1)
    assert in_vscode(bundle, tmp_path, [tmp_path]) == [python]
