"""The steps of the recipes that need logic. They are run as `python -m steps`, and are not a public API."""
