"""fairseq's checkpoints. A stock Transformer is read without importing fairseq, which takes seconds."""
