"""`--variety`: a pool from several searches in one tree, and a choice from it.

recipe.py is the way in. A change to its outputs must raise VARIETY_VERSION in `_options/decoding.py`.
"""
