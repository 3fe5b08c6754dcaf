"""Token healing, greedy decoding and beam search, for any next-token model."""
