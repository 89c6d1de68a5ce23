"""Plain text, before and after a model: subwords, sentences, marks and noise. No torch."""
