"""The rules of judging and of every figure: pure functions, no I/O."""
