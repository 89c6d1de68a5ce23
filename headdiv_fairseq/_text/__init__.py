"""Text: reading, writing, scoring and selecting. Nothing here imports torch."""
