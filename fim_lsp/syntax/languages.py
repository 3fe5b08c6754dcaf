"""What differs between languages."""

from dataclasses import dataclass
from pathlib import PurePath


@dataclass(frozen=True)
class Language:
    name: str
    # Editors' language ids, and file extensions or whole names.
    aliases: str = ""
    # `module.function`, without the module's `tree_sitter_`.
    grammar: str = ""
    comments: tuple[str, ...] = ("//",)
    # Strings and comments that may span lines: how each opens and closes.
    long: tuple[tuple[str, str], ...] = (("/*", "*/"),)
    # Whether `'` opens a string, not only a character or a lifetime.
    apostrophes: bool = False
    tabs: bool = False
    # Markup, data and configuration have a grammar for editing only.
    editing_only: bool = False

    @property
    def is_source(self) -> bool:
        """Whether its files may become context, index or training text."""
        return bool(self.grammar) and not self.editing_only


def _long(*quotes: str) -> tuple[tuple[str, str], ...]:
    return tuple(("/*", "*/") if quote == "/*" else (quote, quote) for quote in quotes)


def _script(name: str, aliases: str, grammar: str) -> Language:
    return Language(name, aliases, grammar, long=_long("/*", "`"), apostrophes=True)


UNKNOWN = Language("unknown", comments=("#", "//"), apostrophes=True)
PYTHON = Language("python", "py pyi", "python.language", ("#",), _long('"""', "'''"), True)
PROSE = Language("prose", "markdown md rst restructuredtext tex latex gitcommit", "", (), ())
LANGUAGES = (
    PYTHON,
    PROSE,
    _script("javascript", "js mjs cjs jsx javascriptreact", "javascript.language"),
    _script("typescript", "ts mts cts", "typescript.language_typescript"),
    _script("tsx", "typescriptreact", "typescript.language_tsx"),
    Language("rust", "rs", "rust.language", long=_long("/*", '"')),
    Language("go", "", "go.language", long=_long("/*", "`"), tabs=True),
    Language("c", "", "c.language"),
    Language("cpp", "cc cxx h hh hpp cuda cu", "cpp.language"),
    Language("java", "", "java.language", long=_long("/*", '"""')),
    Language("csharp", "cs", "c_sharp.language", long=_long("/*", '"""')),
    Language("kotlin", "kt kts", "kotlin.language", long=_long("/*", '"""')),
    Language("scala", "sc", "scala.language", long=_long("/*", '"""')),
    Language("php", "", "php.language_php", ("//", "# "), apostrophes=True),
    Language("ruby", "rb", "ruby.language", ("#",), (), True),
    Language("lua", "", "lua.language", ("--",), (("--[[", "]]"), ("[[", "]]")), True),
    Language("bash", "sh shellscript", "bash.language", ("# ", "#!"), _long('"'), True),
    Language("make", "makefile mk", "", ("#",), (), True, tabs=True),
)
SOURCE_LANGUAGES = frozenset(one.name for one in LANGUAGES if one.is_source)
_BY_ALIAS = {alias: one for one in LANGUAGES for alias in (one.name, *one.aliases.split())}


def find_language(language_id: str, path: str) -> Language:
    """The editor knows best; the file's name decides where the editor's id is unknown."""
    file = PurePath(path.lower())
    names = (language_id.lower(), file.suffix[1:], file.name)
    return next((_BY_ALIAS[name] for name in names if name in _BY_ALIAS), UNKNOWN)
