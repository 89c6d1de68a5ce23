"""One finder for each syntax that marks are written in. marks.py runs them in turn.

Every repeat in their patterns is bounded or starts at a boundary, so that a long line takes linear time.
"""
