"""How long a key waits for the model, and in which steps its suggestion grows afterwards."""

from dataclasses import dataclass

from fim_lsp.engine.interface import ModelInfo
from fim_lsp.settings import Settings

# These are multiples of `latency_ms`. By default, the first is about a frame.
FIRST_STEP = 0.1
GROWTH_STEPS = (0.3, 1, 4)
READING = 3
# A key always waits for so many tokens, which may be just what was typed since the last request.
TYPED_TOKENS = 32


@dataclass(frozen=True)
class Pace:
    # How long a key's step goes on after its first batch, and until when it takes another.
    first_ms: float
    longest_ms: float
    # A key does not wait for a prompt that lacks more tokens than this.
    max_unread: int | None
    # The last step has no deadline.
    growth_ms: tuple[float | None, ...]


def pace_of(settings: Settings, info: ModelInfo) -> Pace:
    latency = settings.latency_ms
    # An endpoint streams several tokens for each round trip.
    first = latency * (1 if info.endpoint else FIRST_STEP)
    unread = max(TYPED_TOKENS, int(READING * latency / info.prompt_token_ms))
    growth = (*(latency * step for step in GROWTH_STEPS), None)
    # In PSM each key has the suffix read again, so reading ahead would never catch up.
    warm = settings.as_served(info.self_check).arrangement.keeps_cache_warm
    return Pace(first, latency, unread if warm else None, growth)
