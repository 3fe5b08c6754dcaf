"""Measures a model: HumanEval-Infilling, Real-FIM-Eval and left-to-right loss, with reports."""
