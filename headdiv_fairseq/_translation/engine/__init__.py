"""Our own engine as a source of candidates, with attention to link its words to the source's."""
