"""Jobs: whole pieces of work, built from the text, decoding and glue layers."""
