"""A translated heading keeps its source's anchor, so that links from any page still reach it."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from pathlib import Path

# What a site's folder holds, by its generator.
_PROJECTS = {
    "mkdocs": ("mkdocs.yml", "mkdocs.yaml"),
    "vitepress": (".vitepress",),
    "ids": ("hugo.toml", "hugo.yaml", "config.toml", "config/_default", "docusaurus.config.js", "docusaurus.config.ts"),
}
_HIGHEST_PROJECT = 6  # folders above the page
# What only a page has whose generator reads {#id}.
_READS_IDS = re.compile(
    r"(?m)\{\{[<%]|\A\+\+\+|^#.*\{:? ?#[\w-]+|from ['\"]@(?:theme|site|docusaurus)/"
    r"|\A---\r?\n(?:.+\n){0,50}?(?:weight|linkTitle|sidebar_position|sidebar_label):"
)


def _github(heading: str) -> str:
    """Hugo's and Docusaurus's too."""
    return re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-")


def _mkdocs(heading: str) -> str:
    plain = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
    return re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower())


def _vitepress(heading: str) -> str:
    plain = "".join(each for each in unicodedata.normalize("NFKD", heading) if not "\u0300" <= each <= "\u036f")
    return re.sub(r"^(?=\d)", "_", re.sub(r"[\s!-/:-@\[-`{-~“”‘’]+", "-", plain).strip("-")).lower()


class Anchors:
    """Of one page. A generator that may not read {#id} would show it, so there an HTML anchor is used."""

    def __init__(self, content: str, path: Path | None) -> None:
        project = _project_of(path)
        self._content, self._seen, self._is_first = content, Counter[tuple[object, str]](), True
        self._reads_ids = project in ("vitepress", "ids") or (project is None and bool(_READS_IDS.search(content)))
        self._rules: list[tuple[Callable[[str], str], str]] = [(_github, "-"), (_mkdocs, "_")]
        if project == "vitepress" or (project is None and re.search(r"(?m)^:::+ (?:tip|info|warning|danger)", content)):
            self._rules = [(_vitepress, "-")]
        elif project == "mkdocs":
            self._rules.reverse()

    def of(self, heading: str, is_title: bool) -> list[str]:
        """The next heading's. A link to a page's title arrives at its top anyway."""
        names = []
        for rule, joint in self._rules:
            name = rule(heading)
            earlier = self._seen[rule, name]
            self._seen[rule, name] += 1
            names += [f"{name}{joint}{earlier}" if earlier else name] if name else []
        is_at_top, self._is_first = self._is_first and is_title, False
        is_needed = not is_at_top or any(f"(#{name})" in self._content for name in names)
        return list(dict.fromkeys(names)) if is_needed else []

    def ending(self, names: list[str], heading: str, translation: str, own: str, has_closing_signs: bool) -> str:
        """What follows a translated heading. own: the attributes or anchors that follow its source."""
        if not names or all(rule(heading) == rule(translation) for rule, _ in self._rules):
            return own
        if self._reads_ids and not has_closing_signs:
            attributes = re.search(r"\{:? ?(?=[.\w]+=|\.)", own)
            return (
                f"{own[: attributes.end()]}#{names[0]} {own[attributes.end() :]}"
                if attributes
                else f"{own} {{#{names[0]}}}"
            )
        return "".join(f'<a id="{name}"></a>' for name in names if f'"{name}"' not in own) + own


def _project_of(path: Path | None) -> str | None:
    for folder in list(path.absolute().parents)[:_HIGHEST_PROJECT] if path else ():
        for project, names in _PROJECTS.items():
            if any((folder / name).exists() for name in names):
                return project
        if (folder / ".git").exists():
            break
    return None
