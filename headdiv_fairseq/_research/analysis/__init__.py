"""The paper's analysis of the heads, and attention as word alignment."""
