"""Jobs: whole pieces of work, built from the layers above."""
