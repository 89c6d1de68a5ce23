"""Decoding: Algorithm 1 (algorithm.py) and the tuned search. Uses torch, never fairseq.

Tensor axes, for the whole package:

    B  sentences in a batch          H  attention heads
    G  live (sentence, run) pairs    S  source positions
    W  beam width                    T  target positions
    N  hypotheses, G * W, run-major  D  model width, H * d
    P  distinct prefixes             V  target vocabulary
    U  distinct (prefix, head)       C  candidate tokens kept for a row
"""
