"""LibreTranslate's routes, so that its clients work unchanged."""
