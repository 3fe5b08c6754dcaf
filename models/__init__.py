"""The catalogue and the starter's adapter; installed as `fim_lsp_models`."""
