"""Tables that get new columns or rows, and otherwise stay as they were saved."""
