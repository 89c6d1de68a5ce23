"""Scoring, comparing methods and looking at heads."""
