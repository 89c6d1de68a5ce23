"""Numbers about texts: BLEU, diversity, alignment and significance. No torch."""
