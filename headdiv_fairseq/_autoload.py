"""Register the plugin as soon as fairseq is imported, without importing fairseq for those who only score text."""

import importlib
import importlib.util
import sys
from importlib.machinery import ModuleSpec
from types import ModuleType


def register_with_fairseq() -> None:
    if "fairseq" in sys.modules:
        importlib.import_module("._plugin.register", __package__)
    else:
        sys.meta_path.insert(0, _AfterFairseq())


class _AfterFairseq:
    """Without this, importing the package before fairseq would lose `head_sample_k` in silence."""

    _searching = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name != "fairseq" or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module

            def execute_and_register(module: ModuleType) -> None:
                execute(module)
                register_with_fairseq()

            spec.loader.exec_module = execute_and_register  # type: ignore[method-assign]
        return spec
