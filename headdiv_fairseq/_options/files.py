"""How a file is read, where its name does not say it all."""

from dataclasses import dataclass

from .._errors import require
from .declare import Options, option


@dataclass(frozen=True)
class FileOptions(Options):
    title = "files"

    input_format: str | None = option(
        None,
        "md, mdx, html, po, xliff, json, yaml, srt, vtt, ass, docx, csv, tsv, xlsx or txt (default: by its name)",
        metavar="FORMAT",
    )
    as_lines: bool = option(False, "read the file as plain lines, whatever its format")
    column: str | None = option(
        None, "the text's column, by name or from 1, or its key in JSON's objects", metavar="NAME"
    )
    keys: tuple[str, ...] = option((), "in JSON or YAML, translate only these, as in title,menu.*", metavar="PATTERNS")
    skip_keys: tuple[str, ...] = option((), "in JSON or YAML, leave these as they are", metavar="PATTERNS")
    delimiter: str | None = option(None, "between a table's cells, such as ';' or tab", metavar="CHAR")
    header: bool | None = option(None, "whether a row names the columns (default: yes, unless --column is a number)")
    paragraphs: bool = option(False, "join the lines between blank ones into one record")
    encoding: str | None = option(None, "of those input files that are not Unicode and declare none", metavar="NAME")

    def __post_init__(self) -> None:
        if type(self.column) is int:
            object.__setattr__(self, "column", str(self.column))
        if str(self.delimiter).lower() in ("tab", r"\t"):
            object.__setattr__(self, "delimiter", "\t")
        super().__post_init__()

    @property
    def key_patterns(self) -> list[str]:
        return _patterns(self.keys)

    @property
    def skipped_patterns(self) -> list[str]:
        return _patterns(self.skip_keys)

    def check(self) -> None:
        require(not (self.as_lines and self.input_format), "--as-lines cannot be combined with --input-format")
        sign = self.delimiter
        require(
            sign in (None, "\t")
            or (sign and len(sign) == 1 and sign.isprintable() and not (sign.isalnum() or sign in '" ')),
            f"--delimiter must be tab or one sign such as ';', and not a space or a double quote: {sign!r:.40}",
        )


def _patterns(given: tuple[str, ...]) -> list[str]:
    return [pattern.strip() for each in given for pattern in str(each).split(",")]
