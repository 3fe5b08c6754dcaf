"""How many tokens of context this machine can afford. Sizes follow its speed without steps."""

from dataclasses import dataclass

from fim_lsp.engine.interface import ModelInfo
from fim_lsp.settings import Settings

# Each window is what the machine reads in so many times `latency_ms`, within the bounds below.
FIRST_LATENCIES, PAUSED_LATENCIES, FULL_LATENCIES = 5, 14, 24
MIN_FIRST, MAX_FIRST = 128, 1024
MIN_PAUSED, MIN_INVOKED = 256, 640
MIN_FULL, MAX_FULL = 2176, 8192
# A jump within text that has been read costs at most this many tokens, with this much suffix.
JUMP_TOKENS, JUMP_SUFFIX = 128, 80
# Text is measured in characters, so a window leaves the frame some room for error.
FRAME_SHARE = 0.85
# Segments overlap, and those of two files should be kept together.
AHEAD_SHARE = 0.36


@dataclass(frozen=True)
class Sizes:
    # What a key at a new place waits for, what a pause reads first, and what a user who asks gets.
    first: int
    paused: int
    invoked: int
    # What idle time grows to.
    full: int
    seconds_to_full: float
    # Whether the full window is built in layers, on a segment of the file.
    layered: bool
    # How much of a file is read ahead in segments.
    ahead: int = 0


def context_sizes(settings: Settings, info: ModelInfo) -> Sizes:
    def read_in(latencies: int, least: int, most: int) -> int:
        return min(max(int(latencies * settings.latency_ms / info.prompt_token_ms), least), most)

    full = settings.context_tokens or read_in(FULL_LATENCIES, MIN_FULL, MAX_FULL)
    full = min(full, int(info.frame_tokens * FRAME_SHARE))
    first = read_in(FIRST_LATENCIES, MIN_FIRST, min(MAX_FIRST, full))
    paused = read_in(PAUSED_LATENCIES, MIN_PAUSED, full)
    invoked = full if settings.context_tokens else read_in(PAUSED_LATENCIES, MIN_INVOKED, full)
    # In the other layouts the suffix comes first, so each new line has all of the text read again.
    layout = settings.as_served(info.self_check).layout
    layered = layout in ("anchored", "psm") and paused < full <= info.segment_tokens
    if not layered:
        paused = full = invoked
    ahead = max(0, int((info.segment_tokens - 2 * full) * AHEAD_SHARE))
    return Sizes(first, paused, invoked, full, full * info.prompt_token_ms / 1000, layered, ahead)
