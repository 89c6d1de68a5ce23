"""Files in and out: lines, tables, n-best lists, whole outputs and work folders. No torch."""
