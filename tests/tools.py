"""What only some tests need. They skip without it, except in CI, which installs it all."""

import os
import shutil
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import pytest


def missing(what):
    if os.environ.get("FIM_LSP_REQUIRE_EDITORS"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is missing; .ci/run installs it", allow_module_level=True)


def needs_module(name):
    return import_module(name) if find_spec(name) else missing(name)


def needs_program(name, package):
    folder = Path(__file__).parents[1] / ".tools" / package / "bin"
    return shutil.which(name, path=folder) or shutil.which(name) or missing(name)
