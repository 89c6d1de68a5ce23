"""fairseq's default task gets the flags under its own name, so that no --task is needed."""

from .._plugin.flags import add_head_sampling

add_head_sampling("translation")
