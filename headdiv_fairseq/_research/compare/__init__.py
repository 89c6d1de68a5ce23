"""Sweep every diverse decoder on one model, and report which wins."""
