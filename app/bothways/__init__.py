"""Pairwise LLM judging in both orders."""
