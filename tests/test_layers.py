"""A layer imports only from the layers before it."""

import ast

import pytest
from support import ROOT

HEAVY = {"torch", "fairseq", "_decoding", "_loading", "_plugin", "_jobs", "_cli"}
FORBIDDEN = {
    **dict.fromkeys(("_options", "_io", "_words", "_metrics", "_reports"), HEAVY),
    "_decoding": HEAVY - {"torch", "_decoding"},
    "_loading": {"_jobs", "_cli"},
    "_plugin": {"_jobs", "_cli"},
    "_jobs": {"_cli"},
}


@pytest.mark.parametrize("layer", FORBIDDEN)
def test_imports(layer):
    for path in (ROOT / "headdiv_fairseq" / layer).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [getattr(node, "module", None) or alias.name for alias in node.names]
                assert not {name.split(".")[0] for name in names} & FORBIDDEN[layer], path
