"""HTTP for `headdiv serve`. What is translated, and how, is decided in _jobs/service."""
