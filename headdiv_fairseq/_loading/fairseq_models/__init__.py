"""fairseq's own model objects: building one from a checkpoint, and freezing one for the tuned path."""

import logging

# fairseq comes first, so that the plugin registers itself before any one of these modules is half imported.
# Some builds turn on debug logging for the whole process as they load, unless the root logger has a handler.
_placeholder = logging.NullHandler()
logging.root.addHandler(_placeholder)
try:
    import fairseq  # noqa: F401
finally:
    logging.root.removeHandler(_placeholder)
