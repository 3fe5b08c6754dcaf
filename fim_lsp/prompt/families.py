"""How each family of models spells and orders its sentinels."""

import re
from collections.abc import Container
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Family:
    name: str
    prefix: str
    suffix: str
    middle: str | None
    suffix_first: bool = False
    bos: bool = False
    # SentencePiece families were trained with a space before the prefix, but not the suffix.
    lead: str = ""
    # The repository format: these tokens precede the repository's name and each file's path.
    repository: str | None = None
    file: str | None = None
    after_repository: str = ""
    path_in_prefix: bool = False
    # The file token stands only between files, and not before the first.
    file_is_separator: bool = False
    # It also knows a lone file with no name, outside the repository format.
    bare_files: bool = False
    # Tells the family from others with the same tokens, when the GGUF's metadata has this word.
    named: str = ""
    # The tokens with which it ends a text or pads one.
    ends: tuple[str, ...] = ()

    @property
    def tokens(self) -> list[str]:
        spellings = (self.prefix, self.suffix, self.middle, self.repository, self.file)
        return [spelling for spelling in spellings if spelling]


_PIPES = Family(
    "Qwen-style",
    "<|fim_prefix|>",
    "<|fim_suffix|>",
    "<|fim_middle|>",
    ends=("<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "<|fim_pad|>"),
)
_STARCODER = Family(
    "StarCoder",
    "<fim_prefix>",
    "<fim_suffix>",
    "<fim_middle>",
    ends=("<|endoftext|>", "<fim_pad>"),
)

# The first match wins, so a family comes before those whose tokens it includes.
FAMILIES = (
    replace(
        _PIPES,
        name="Qwen2.5-Coder",
        repository="<|repo_name|>",
        file="<|file_sep|>",
        after_repository="\n",
        bare_files=True,
    ),
    replace(
        _PIPES,
        name="CodeGemma",
        bos=True,
        file="<|file_separator|>",
        file_is_separator=True,
        bare_files=True,
        ends=(),
    ),
    _PIPES,
    replace(_STARCODER, name="Mellum", suffix_first=True, file="<filename>", named="mellum"),
    replace(
        _STARCODER,
        name="StarCoder2",
        repository="<repo_name>",
        file="<file_sep>",
        path_in_prefix=True,
    ),
    _STARCODER,
    Family(
        "DeepSeek-Coder",
        "<｜fim▁begin｜>",
        "<｜fim▁hole｜>",
        "<｜fim▁end｜>",
        bos=True,
        ends=("<｜end▁of▁sentence｜>", "<|EOT|>"),
    ),
    Family("Code Llama", "▁<PRE>", "▁<SUF>", "▁<MID>", bos=True, lead=" ", ends=("▁<EOT>",)),
    Family(
        "Seed-Coder",
        "<[fim-prefix]>",
        "<[fim-suffix]>",
        "<[fim-middle]>",
        suffix_first=True,
        ends=("<[end▁of▁sentence]>",),
    ),
    Family("Codestral", "[PREFIX]", "[SUFFIX]", None, suffix_first=True, bos=True, lead=" "),
)

# A model of any family that has seen chats may fall into reasoning, or call a tool.
CHAT_TAGS = frozenset(
    f"<{slash}{name}>" for name in ("think", "tool_call", "tool_response") for slash in ("", "/")
)
# As single tokens these are never text, whatever type a GGUF gives them.
MARKERS = CHAT_TAGS.union(*((*family.tokens, *family.ends) for family in FAMILIES))
# No tokenizer learns these shapes from text, since it splits words from signs first.
_MARKER_SHAPE = re.compile(r"<[|｜\[][\w\"].*>|<\w.*[|｜]>|</?\w+[_:]\w+>")
_TAG = re.compile(r"</?(\w[^\s<>]*)>|\[/?[A-Z_@]{3,}\d*\]")
_HTML_ELEMENTS = frozenset(
    """a abbr article aside b blockquote body br button caption code col dd details div dl dt em
    figure footer form h1 h2 h3 h4 h5 h6 head header hr html i iframe img input label li link main
    meta nav ol option p pre s script section select small span strong style sub sup svg table tbody
    td textarea tfoot th thead title tr u ul""".split()  # noqa: SIM905
)
# Bars, a bracket or `fim_` after the `<` tell a marker from an index, a tag or a placeholder.
_UNLIKE_CODE = ("<|", "<｜", "<[", "<fim_")


def is_marker(spelling: str, added: bool) -> bool:
    """Whether a token is a control token, even though the GGUF types it as text.

    The tokens that were `added` to a vocabulary mix markers with text, such as Gemma's HTML tags
    and DeepSeek's letters.
    """
    if spelling in MARKERS or _MARKER_SHAPE.fullmatch(spelling):
        return True
    tag = _TAG.fullmatch(spelling) if added else None
    return tag is not None and tag[1] not in _HTML_ELEMENTS


def markers_of(family_name: str) -> frozenset[str]:
    """The texts that end an answer of this family, if the model spells them in ordinary tokens.

    Other families' markers, such as `[PREFIX]` and `<filename>`, may well be code.
    """
    for family in FAMILIES:
        if family.name == family_name:
            return CHAT_TAGS | {one.removeprefix("▁") for one in (*family.tokens, *family.ends)}
    return CHAT_TAGS | {marker for marker in MARKERS if marker.startswith(_UNLIKE_CODE)}


def find_family(spellings: Container[str], model_name: str) -> Family | None:
    for family in FAMILIES:
        if family.named in model_name.lower() and all(t in spellings for t in family.tokens):
            return family
    return None
