"""What a user should know about a model that works, but not as well as another kind would."""

import re

_INSTRUCT = {"instruct", "chat", "it"}


def instruct_notice(name: str, metadata: str = "", ends_turns: bool = False) -> str:
    """Empty for a base model. `ends_turns` says that its end token is that of a chat's turn.

    A chat template tells nothing, since base models carry one too.
    """
    words = set(re.findall(r"[a-z]+", f"{name} {metadata}".lower()))
    # Since Qwen3, a name with neither "base" nor "coder" in it means an instruct model.
    if words & _INSTRUCT or (ends_turns and words.isdisjoint({"base", "coder"})):
        return (
            f"{name} seems to be an instruct model. These tend to answer in prose, or to write "
            "past the gap. Its base model should complete code better."
        )
    return ""


def recurrent_notice(name: str) -> str:
    return (
        f"{name} is a recurrent or hybrid model, whose cache cannot be cut back. Typing on is "
        "cheap, but each move to another line reads the whole prompt again. A model with "
        "attention only, such as Qwen2.5-Coder, does not have to."
    )
