"""Subtitles. A sentence that runs over several cues is one text, and keeps its lines."""
