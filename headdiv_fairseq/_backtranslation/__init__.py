"""Back-translation in resumable shards: split the input, translate each shard, assemble the corpus."""
