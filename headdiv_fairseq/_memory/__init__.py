"""A translation memory: pairs of a source text and the translation that a person wrote or approved for it."""
