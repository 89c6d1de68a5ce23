"""Self-contained HTML pages. The templates escape every value."""

from pathlib import Path

import jinja2

from .._language.characters import printable
from .._runs.output import write_lines

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def write_page(path: Path, template: str, **values: object) -> None:
    page = _TEMPLATES.get_template(f"{template}.html").render(values)
    write_lines(path, map(printable, page.split("\n")))
