"""What people look at: plots, pages and the terminal. No torch."""
