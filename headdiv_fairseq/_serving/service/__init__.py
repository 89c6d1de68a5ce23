"""A model that stays loaded, for many callers. It knows nothing of HTTP."""
