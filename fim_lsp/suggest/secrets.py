"""Which files may never become context."""

import re
import subprocess
from functools import lru_cache
from pathlib import Path

from pathspec import GitIgnoreSpec
from platformdirs.unix import Unix

_SECRET_NAMES = GitIgnoreSpec.from_lines(
    """.env .env.* *.env .envrc *.pem *.key *.p12 *.pfx *.jks *.keystore *.kdbx *.ppk
    *.gpg *.asc
    id_rsa* id_dsa* id_ecdsa* id_ed25519* .netrc _netrc .npmrc .pypirc .pgpass .htpasswd
    .git-credentials *.tfvars *.tfstate kubeconfig .ssh/ .aws/ .gnupg/ .kube/
    """.split()  # noqa: SIM905
)
# These may be ordinary source, so they get suggestions; but they are no context for others.
_DOUBTFUL_NAME = re.compile(
    r"(^|[\W_])(secrets?|credentials?|creds|passwords?|api_?keys?)($|[\W_])"
)
_SECRET_TEXT = re.compile(
    r"PRIVATE KEY( BLOCK)?-----|\b(AKIA|ASIA)[0-9A-Z]{16}|\b(gh[pousr]_|github_pat_|glpat-"
    r"|xox[abp]-|sk-|sk_live_|hf_|AIza)[\w-]{20}|://[^\s:/@]+:[^\s:/@]+@"
    r"""|(?i:secret|passw(or)?d|token|api_?key)\w*["']?\s*:?[:=]\s*["'][^"'\s]{6,}["']"""
)


def holds_secret(text: str) -> bool:
    return bool(_SECRET_TEXT.search(text))


def is_excluded(path: Path) -> bool:
    """No suggestions are made in it."""
    return any(is_secret(one) or _listed(one, ".fimignore") for one in {path, path.resolve()})


def is_secret(path: Path) -> bool:
    """Goes by the name alone."""
    return _SECRET_NAMES.match_file(path.as_posix().lower())


def may_be_context(path: Path, root: Path) -> bool:
    """A link is judged both by its own name and by its target's."""
    real = path.resolve()
    if not real.is_relative_to(root.resolve()) or is_excluded(path):
        return False
    names = (path.relative_to(root), real.relative_to(root.resolve()))
    if any(_DOUBTFUL_NAME.search(name.as_posix().lower()) for name in names):
        return False
    return not any(_git_ignores(one) for one in {path, real})


def _git_ignores(path: Path) -> bool:
    top = next((folder for folder in path.parents if (folder / ".git").exists()), None)
    if top and any(_matches(file, path.relative_to(top)) for file in _exclude_files(top)):
        return True
    return _listed(path, ".gitignore", top)


def _listed(path: Path, list_name: str, top: Path | None = None) -> bool:
    folders = (folder for folder in path.parents if not top or folder.is_relative_to(top))
    return any(_matches(folder / list_name, path.relative_to(folder)) for folder in folders)


def _matches(rules: Path, relative: Path) -> bool:
    try:
        if not rules.is_file():  # A cloned repository could link the name to a device.
            return False
        stat = rules.stat()
        spec = _read_rules(rules, stat.st_mtime_ns, stat.st_size)
    except (OSError, ValueError, re.error):
        return True  # Rules that cannot be read may well list it.
    # As in git, nothing inside an ignored folder can be let in again.
    folders = (f"{folder.as_posix()}/" for folder in relative.parents[:-1])
    return any(spec.match_file(name.lower()) for name in (relative.as_posix(), *folders))


@lru_cache(maxsize=64)
def _read_rules(path: Path, *_version: int) -> GitIgnoreSpec:
    """In lower case, since git ignores case where the file system does."""
    data = path.read_bytes()
    text = data.decode(
        "utf-16" if data[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace"
    )
    # Git skips a pattern that ends in a backslash or is a bare `!`; pathspec would raise.
    lines = (line for line in text.lower().splitlines() if not re.search(r"\\$|^!\s*$", line))
    return GitIgnoreSpec.from_lines(lines)


@lru_cache(maxsize=16)
def _exclude_files(top: Path) -> list[Path]:
    """The repository's own list and the user's. Neither git command runs a hook."""

    def git(*words: str) -> str:
        try:
            command = ["git", "-C", str(top), *words]
            done = subprocess.run(
                command, capture_output=True, text=True, timeout=5, stdin=subprocess.DEVNULL
            )
        except (OSError, subprocess.TimeoutExpired):
            return ""
        return done.stdout.strip()

    return [
        top / (git("rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"),
        top
        / (git("config", "--path", "core.excludesFile") or Unix("git").user_config_path / "ignore"),
    ]
