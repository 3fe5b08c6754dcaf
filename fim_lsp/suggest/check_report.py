"""Puts the self-check's result into words, for a message, the explanation and `doctor`."""

from fim_lsp.engine.interface import ModelInfo
from fim_lsp.prompt.layouts import DEFAULT
from fim_lsp.settings import Settings


def complaint(settings: Settings, info: ModelInfo) -> str:
    """Empty if the model passed or is unchecked, or if the user's settings overrule the result."""
    if not (found := info.self_check):
        return ""
    if not found.fills_in:
        fault = "it does not stop at the end of a gap" if found.written > found.holes / 2 else ""
        return (
            f"{info.name} cannot fill in the middle: "
            f"{fault or 'it does not write what the code below a gap calls for'}, in any layout. "
            "Use a base code model, such as one from `fim-lsp models list`. If this is one, its "
            "file may be damaged or badly converted, so download it again."
        )
    served = settings.as_served(found).arrangement
    if served == settings.arrangement:
        return ""
    cost = "" if served.keeps_cache_warm else " No quicker layout works, so keys will be slower."
    return (
        f"{info.name} is clearly worse in the default layout, so fim-lsp uses {served} for it."
        f"{cost} To overrule that, set layout."
    )


def summary(settings: Settings, info: ModelInfo) -> str:
    if not (found := info.self_check):
        return "An endpoint is not checked. If its suggestions are poor, try another layout."
    counts = f"It fills {found.filled} of {found.holes} test holes with {found.arrangement}"
    if found.arrangement != DEFAULT:
        counts += f", and {found.filled_by_default} with the default"
    served = settings.as_served(found).arrangement
    own = "" if served == found.arrangement else f"Your settings win, with {served}."
    return " ".join(filter(None, (complaint(settings, info), f"{counts}.", own)))
