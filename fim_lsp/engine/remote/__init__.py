"""A model on a server: llama-server, vLLM or Ollama."""
