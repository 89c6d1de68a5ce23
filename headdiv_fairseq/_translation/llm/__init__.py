"""An LLM as the source of candidates."""
