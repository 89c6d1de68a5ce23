"""fairseq's default task gets the flags under its own name, so that no --task is needed."""

from .._glue.flags import add_head_sampling

add_head_sampling("translation")
