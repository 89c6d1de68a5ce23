"""A name or a folder to one `Model`."""
