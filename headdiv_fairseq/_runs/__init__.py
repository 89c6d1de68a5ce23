"""Work on disk: whole outputs, resuming, and what earlier releases stored. No torch."""
