"""Opens a GGUF file with llama.cpp, and reads its vocabulary and family."""

import ctypes
import os
import weakref
from collections import deque
from collections.abc import Callable
from pathlib import Path

import llama_cpp.llama_cpp as llama

from fim_lsp.engine.ggml import load_backends
from fim_lsp.errors import UserError
from fim_lsp.prompt.families import Family, find_family, is_marker
from fim_lsp.prompt.vocabulary import Vocabulary

GGML_LOG_ERROR = 4
# A list of devices ends with a null pointer.
_NO_DEVICES = (ctypes.c_void_p * 1)()

_errors: deque[str] = deque(maxlen=8)


@llama.llama_log_callback  # type: ignore[untyped-decorator]
def _keep_errors(level: int, text: bytes, _: object) -> None:
    if level == GGML_LOG_ERROR:
        _errors.append(text.decode(errors="replace").strip().rpartition(": ")[2])


def start_llama() -> None:
    llama.llama_log_set(_keep_errors, ctypes.c_void_p())
    load_backends()
    llama.llama_backend_init()


def first_error() -> str:
    """Why llama.cpp's last call failed."""
    cause = _errors[0] if _errors else "llama.cpp gave no reason"
    _errors.clear()
    return cause


class Weights:
    def __init__(
        self,
        path: Path,
        gpu_layers: int | None = None,
        progress: Callable[[float], None] = lambda _: None,
        vocabulary_only: bool = False,
        needs_fim: bool = True,
    ) -> None:
        def report(done: float, _: object) -> bool:
            progress(done)
            return True

        start_llama()
        # SentencePiece would put a space before every section of the prompt.
        overrides = (llama.llama_model_kv_override * 2)()
        overrides[0].tag = llama.LLAMA_KV_OVERRIDE_TYPE_BOOL
        overrides[0].key = b"tokenizer.ggml.add_space_prefix"
        params = llama.llama_model_default_params()
        params.kv_overrides = overrides
        params.vocab_only = vocabulary_only
        params.n_gpu_layers = -1 if gpu_layers is None else gpu_layers
        if gpu_layers == 0:
            # Otherwise llama.cpp still sends large batches to the GPU, and fails if that is full.
            params.devices = ctypes.addressof(_NO_DEVICES)
        params.progress_callback = llama.llama_progress_callback(report)
        _errors.clear()
        handle = llama.llama_model_load_from_file(os.fsencode(path), params)
        if not handle:
            raise UserError(
                f"Cannot load {path}: {first_error()}. "
                "Check that it is a whole GGUF file, or download it again."
            )
        self.handle = handle
        weakref.finalize(self, llama.llama_model_free, handle)
        self.gpu = llama.llama_supports_gpu_offload() and gpu_layers != 0
        self.trained_tokens = llama.llama_model_n_ctx_train(handle)
        # Recurrent layers keep one state for all that they have read, which cannot be cut back.
        hybrid = llama.llama_model_is_hybrid(handle)
        self.recurrent = hybrid or llama.llama_model_is_recurrent(handle)
        vocab = llama.llama_model_get_vocab(handle)
        assert vocab is not None
        self._vocab = vocab
        controls = self._read_controls()
        family = self._read_family(controls)
        if needs_fim and not family:
            raise UserError(
                f"{path.name} has no fill-in-the-middle tokens. "
                "Use a base code model, such as one from `fim-lsp models list`."
            )
        self.family = family or Family("none", "", "", None)
        wants_bos = self.family.bos or llama.llama_vocab_get_add_bos(vocab)
        bos = llama.llama_vocab_bos(vocab)
        # This token ends a middle. A GGUF's own "end of turn" may be that of a chat.
        ends = (controls[name] for name in ("▁<EOT>", "<|endoftext|>") if name in controls)
        self.end: int = next(ends, llama.llama_vocab_eos(vocab))
        start = bos if wants_bos and bos >= 0 else None
        self.vocabulary = Vocabulary(
            self._tokenize, self._read_pieces(), controls, start, own_tokenizer=True
        )
        self.ends_turns = controls.get("<|im_end|>") == llama.llama_vocab_eos(vocab)

    def describe(self, key: str) -> str:
        """A short value from the GGUF's metadata."""
        value = ctypes.create_string_buffer(256)
        llama.llama_model_meta_val_str(self.handle, key.encode(), value, len(value))
        return value.value.decode(errors="replace")

    def _tokenize(self, text: bytes) -> list[int]:
        # SentencePiece spells a space in three bytes, and may fall back to a token for each.
        room = 3 * len(text) + 1
        tokens = (llama.llama_token * room)()
        count = llama.llama_tokenize(self._vocab, text, len(text), tokens, room, False, False)
        return list(tokens[:count])

    def _spelling(self, token: int) -> str:
        return str(llama.llama_vocab_get_text(self._vocab, token), errors="replace")

    def _read_pieces(self) -> list[bytes]:
        buffer = ctypes.create_string_buffer(4096)
        pieces = []
        for token in range(llama.llama_vocab_n_tokens(self._vocab)):
            length = llama.llama_token_to_piece(self._vocab, token, buffer, len(buffer), 0, True)
            pieces.append(ctypes.string_at(buffer, max(length, 0)))
        return pieces

    def _read_controls(self) -> dict[str, int]:
        never_text = llama.LLAMA_TOKEN_ATTR_CONTROL | llama.LLAMA_TOKEN_ATTR_UNKNOWN
        never_text |= llama.LLAMA_TOKEN_ATTR_UNUSED
        controls = {}
        for token in range(llama.llama_vocab_n_tokens(self._vocab)):
            kind, spelling = llama.llama_vocab_get_attr(self._vocab, token), self._spelling(token)
            added = bool(kind & llama.LLAMA_TOKEN_ATTR_USER_DEFINED)
            ends = llama.llama_vocab_is_eog(self._vocab, token)
            if kind & never_text or ends or is_marker(spelling, added):
                controls[spelling] = token
        return controls

    def _read_family(self, controls: dict[str, int]) -> Family | None:
        if family := find_family(controls, self.describe("general.name")):
            return family
        readers = (llama.llama_vocab_fim_pre, llama.llama_vocab_fim_suf, llama.llama_vocab_fim_mid)
        declared = [read(self._vocab) for read in readers]
        if min(declared) < 0:
            return None
        controls.update({self._spelling(token): token for token in declared})
        prefix, suffix, middle = map(self._spelling, declared)
        return Family("declared in the GGUF", prefix, suffix, middle)
