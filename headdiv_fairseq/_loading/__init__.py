"""A name or a folder to one `Model`. load.py is the way in."""
