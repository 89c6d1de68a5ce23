"""Glossaries and bans. lexicon.py holds what the user asks for, and needs no torch; steering.py makes a model obey."""
