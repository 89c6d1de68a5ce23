"""Models in the format of the Hugging Face hub. transformers fetches and reads them, and tokenises for them."""
