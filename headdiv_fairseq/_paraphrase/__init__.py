"""Paraphrases by a round trip."""
