"""Token ids to hypotheses. Algorithm 1 is in algorithm.py, and engine.py is the way in. Uses torch alone.

Tensor axes, for the whole package:

    B  sentences in a batch          H  attention heads
    G  live (sentence, run) pairs    S  source positions
    W  beam width                    T  target positions
    N  hypotheses, G * W, run-major  D  model width
    P  distinct prefixes             I  attention width, H * d
    U  distinct (prefix, head)       V  target vocabulary
                                     C  candidate tokens kept for a row
"""
