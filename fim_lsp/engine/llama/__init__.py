"""A GGUF model in llama.cpp, and its KV cache."""
