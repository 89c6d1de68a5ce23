"""Language codes, characters, words, sentences and numbers. No torch."""
