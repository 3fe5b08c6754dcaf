"""How each family of models spells and orders its sentinels."""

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
    # Tells the family from others with the same tokens, when the GGUF's metadata has this word.
    named: str = ""

    @property
    def tokens(self) -> list[str]:
        spellings = (self.prefix, self.suffix, self.middle, self.repository, self.file)
        return [spelling for spelling in spellings if spelling]


_PIPES = Family("Qwen-style", "<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>")
_STARCODER = Family("StarCoder", "<fim_prefix>", "<fim_suffix>", "<fim_middle>")

# The first match wins, so a family comes before those whose tokens it includes.
FAMILIES = (
    replace(
        _PIPES,
        name="Qwen2.5-Coder",
        repository="<|repo_name|>",
        file="<|file_sep|>",
        after_repository="\n",
    ),
    replace(_PIPES, name="CodeGemma", bos=True, file="<|file_separator|>"),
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
    Family("DeepSeek-Coder", "<｜fim▁begin｜>", "<｜fim▁hole｜>", "<｜fim▁end｜>", bos=True),
    Family("Code Llama", "▁<PRE>", "▁<SUF>", "▁<MID>", bos=True, lead=" "),
    Family("Seed-Coder", "<[fim-prefix]>", "<[fim-suffix]>", "<[fim-middle]>", suffix_first=True),
    Family("Codestral", "[PREFIX]", "[SUFFIX]", None, suffix_first=True, bos=True, lead=" "),
)

_ENDS = (
    "<|endoftext|>",
    "<|end_of_text|>",
    "<|im_end|>",
    "<|fim_pad|>",
    "<fim_pad>",
    "▁<EOT>",
    "<|EOT|>",
    "<｜end▁of▁sentence｜>",
    "<[end▁of▁sentence]>",
)
# Never text, whatever type a GGUF gives them.
MARKERS = frozenset(_ENDS).union(*(family.tokens for family in FAMILIES))


def find_family(spellings: Container[str], model_name: str) -> Family | None:
    for family in FAMILIES:
        if family.named in model_name.lower() and all(t in spellings for t in family.tokens):
            return family
    return None
