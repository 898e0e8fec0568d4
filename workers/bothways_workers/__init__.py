"""The RQ worker: the only code that calls a model provider."""
