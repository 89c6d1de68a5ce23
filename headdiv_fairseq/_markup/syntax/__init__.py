"""One finder for each syntax that marks are written in. marks.py runs them in turn.

A parser finds what it can.
Every repeat in a pattern is bounded or starts at a boundary, so that a long line takes linear time.
"""
