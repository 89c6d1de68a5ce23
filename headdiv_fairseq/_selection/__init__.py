"""Candidate texts to M outputs. No torch, and no reference is ever seen.

A metric compares the candidates of a pool, merit adds up their scores, and choice.py spreads the picks. recipes.py has
the three settings of that. A change to the outputs of `--variety` must raise VARIETY_VERSION in `_options/decoding.py`.
"""
