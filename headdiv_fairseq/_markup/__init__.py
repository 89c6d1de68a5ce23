"""Finding marks in a text, hiding them from a model and putting them back. No torch."""
