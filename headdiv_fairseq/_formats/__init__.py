"""Readers and writers of users' files. No torch."""
