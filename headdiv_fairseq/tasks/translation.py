"""fairseq's translation tasks get the flags under their own names, so that no other --task is needed."""

from .._plugin.flags import add_head_sampling

add_head_sampling("translation")
add_head_sampling("translation_multi_simple_epoch")
