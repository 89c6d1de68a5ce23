"""Names for the rows that a repeated NAME=FILE flag adds to a table."""

from collections import Counter
from collections.abc import Collection

from .._errors import require
from .arguments import named_file


def labelled_files(flag: str, specs: list[str], built_in: Collection[str] = ()) -> dict[str, str]:
    """Each file under a label of its own. Files that lend the same name go by their paths."""
    named = [named_file(spec) for spec in specs]
    uses = Counter(name for name, _ in named)
    files: dict[str, str] = {}
    for spec, (name, path) in zip(specs, named, strict=True):
        label = path if not name or (path == spec and uses[name] > 1) else name
        label += " (supplied)" if label in built_in else ""
        require(label not in files, f"{flag} {label} is given twice: give each a name of its own, as in NAME=FILE")
        files[label] = path
    return files
