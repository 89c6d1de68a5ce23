"""Each option, declared once. No torch."""
