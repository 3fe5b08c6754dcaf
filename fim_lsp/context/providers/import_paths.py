"""Where a file's imports may lie on disk. Only those paths are tried; no folder tree is walked."""

import os
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from fim_lsp.workspace.files import read_start

SCRIPT_ENDINGS = (".ts", ".tsx", ".js", ".jsx", ".mjs", ".cjs")
GO_FILES_PER_PACKAGE = 8


def candidates(language: str, statement: str, path: Path, root: Path) -> Iterator[Path]:
    folders = [folder for folder in path.parents if folder.is_relative_to(root)]
    match language:
        case "python":
            yield from _python(statement, path, [*folders, root / "src"])
        case "javascript" | "typescript" | "tsx":
            for name in re.findall(r"""["'](\.\.?(?:/[^"']*)?)["']""", statement):
                stem = os.path.normpath(path.parent / re.sub(r"\.[cm]?[jt]sx?$", "", name))
                for ending in SCRIPT_ENDINGS:
                    yield from (Path(stem + ending), Path(stem, "index" + ending))
        case "go":
            yield from _go(statement, folders)
        case "rust":
            yield from _rust(statement, path, folders)
        case "c" | "cpp":
            for name in re.findall(r'"([^"]+\.h(?:h|pp)?)"', statement):
                yield from (Path(os.path.normpath(f / name)) for f in (*folders, root / "include"))


def _python(statement: str, path: Path, folders: list[Path]) -> Iterator[Path]:
    source, _, names = re.sub(r"#.*|\bas\s+\w+", "", statement).partition("import")
    package = source.removeprefix("from").strip()
    dots = len(package) - len(package.lstrip("."))
    modules = [f"{package}.{name}" for name in re.findall(r"[\w.]+", names)]
    for folder in path.parents[dots - 1 : dots] if dots else folders:
        for module in [package, *modules] if package else modules:
            base = folder.joinpath(*filter(None, module.split(".")))
            yield from (Path(f"{base}.py"), base / "__init__.py")


def _go(statement: str, folders: list[Path]) -> Iterator[Path]:
    top = next((folder for folder in folders if os.path.isfile(folder / "go.mod")), None)
    module = top and re.search(r"module\s+(\S+)", read_start(top / "go.mod"))
    for name in re.findall(r'"([^"]+)"', statement):
        if top and module and f"{name}/".startswith(f"{module[1]}/"):
            files = (top / name[len(module[1]) + 1 :].lstrip("/")).glob("*.go")
            sources = (file for file in files if not file.stem.endswith("_test"))
            yield from sorted(islice(sources, GO_FILES_PER_PACKAGE))


def _rust(statement: str, path: Path, folders: list[Path]) -> Iterator[Path]:
    own = path.parent if path.stem in ("mod", "lib", "main") else path.with_suffix("")
    crate = next((folder for folder in folders if folder.name == "src"), path.parent)
    trunk, _, leaves = re.sub(r"^.*?\b(use|mod)\s+", "", statement).partition("{")
    for leaf in leaves.split(","):
        base = own
        for name in re.findall(r"\w+", f"{trunk} {leaf}"):
            base = {"crate": crate, "self": base, "super": base.parent}.get(name, base / name)
            yield from (Path(f"{base}.rs"), base / "mod.rs", base / "lib.rs")
