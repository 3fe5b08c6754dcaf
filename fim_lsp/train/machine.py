"""Sets torch up for the machine."""

import torch
import transformers
from accelerate import Accelerator


def start_accelerator() -> Accelerator:
    """bfloat16 only where the hardware has it; elsewhere it is far slower than float32."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return Accelerator(
        cpu=not torch.accelerator.is_available(), mixed_precision="bf16" if native else "no"
    )
