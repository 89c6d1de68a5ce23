"""gettext's catalogues. The machine's entries are fuzzy, with their doubts and alternatives as translator comments."""

import gettext
import re
from functools import cached_property

from .._errors import HeaddivError, require
from .._formats.po import Entry, field_lines, read_entries
from .._markup.marks import find_marks
from .._selection.results import FAILED, PERSON
from .base import Document, Slot, is_translated, remarks
from .spliced import LINE_END
from .texts import Text

_COUNTS = range(200)  # enough to tell every language's forms apart
_OURS = ("# Doubt: ", "# Alternative: ")
_PLURAL = ", plural"


class Catalogue(Document):
    """Each entry is a slot, whose place is the entry and its singular and plural."""

    is_keyed = is_bilingual = True

    def declared_encoding(self) -> str | None:
        found = re.search(rb'(?i)"Content-Type:[^"\n]*charset=([\w.:-]+)', self.request.data)
        return found[1].decode() if found else None

    def read(self) -> None:
        request = self.request
        self._entries = read_entries(request.name, self.decoded.removeprefix("\ufeff"))
        self._header = next((entry for entry in self._entries if entry.is_header), None)
        self._fields = dict(re.findall(r"(?m)^([\w-]+): ?(.*)$", "".join(self._header.forms if self._header else [])))
        self._retired: list[Entry] = []
        for entry in self._entries:
            if entry.values and not (entry.is_obsolete or entry.is_header):
                self._add_entry(entry)
        language = self._fields.get("Language")
        self._is_of_target = request.is_target(language) or not request.languages[1]
        advice = "name another -o" if request.output_of else "give its template instead"
        require(
            self._is_of_target or not language or not any(slot.translations for slot in self.slots),
            f"{request.name} has translations into {language}, not {request.languages[1]}: {advice}",
        )

    def keep_extra(self, old: Slot, was_in_source: bool) -> bool:
        """As gettext's tools do, it is kept as an obsolete entry."""
        self._retired.append(old.place[0])
        return True

    def written(self) -> bytes:
        end, slots = (LINE_END.search(self.decoded) or ["\n"])[0], {slot.place[0]: slot for slot in self.slots}
        blocks = []
        for entry in self._entries:
            lines = self._lines_of(slots[entry]) if entry in slots else None
            if not entry.is_header:
                blocks.append("".join(entry.lines).strip("\r\n") if lines is None else end.join(lines))
        blocks += [end.join(lines) for lines in self._obsolete()]
        return ((end * 2).join(filter(None, [end.join(self._header_lines()), *blocks])) + end).encode()

    def _add_entry(self, entry: Entry) -> None:
        location, values, forms = f"line {entry.line}", entry.values, entry.forms
        sources = {"": values["msgid"], _PLURAL: values.get("msgid_plural", "")}
        texts = [self.add(location + name, [source], name=name) for name, source in sources.items()]
        translations = [Text(location, [form], name=name) for name, form in (("", forms[0]), (_PLURAL, forms[-1]))]
        is_fuzzy = "fuzzy" in entry.flags
        self.add_slot(
            location,
            repr((*sources.values(), forms, is_fuzzy)),
            texts,
            entry.key,
            place=(entry, *texts),
            translations=translations[: 1 + ("msgid_plural" in values)] if any(forms) else [],
            is_stale=is_fuzzy and bool(entry.comments_of("|")),
        )

    def _lines_of(self, slot: Slot) -> list[str] | None:
        """None if the entry stays as the source has it."""
        entry, singular, plural = slot.place
        old: Entry = self.counterparts[slot].place[0] if slot in self.counterparts else entry
        comments = list(dict.fromkeys([*old.comments_of(" "), *entry.comments_of(" ")]))
        theirs = [line for line in comments if not line.startswith(_OURS)]
        if slot in self.carried:
            return _entry_lines(entry, comments, "fuzzy" in old.flags, old.comments_of("|"), old.target_lines)
        if slot.translations and not slot.is_stale and all(text.translation is None for text in slot.texts):
            is_same = old is entry or theirs == entry.comments_of(" ")
            fuzzy, previous = "fuzzy" in entry.flags, entry.comments_of("|")
            return None if is_same else _entry_lines(entry, theirs, fuzzy, previous, entry.target_lines)
        is_filled = all(map(is_translated, slot.texts))
        if "msgid_plural" in entry.values:
            has_number = len(find_marks(singular.source)) >= len(find_marks(plural.source))
            takes = enumerate(self._takes_singular(has_number))
            forms = {f"msgstr[{at}]": singular if is_singular else plural for at, is_singular in takes}
        else:
            forms = {"msgstr": singular}
        targets = [line for name, text in forms.items() for line in field_lines(name, text.whole if is_filled else "")]
        is_final = any(text.state == PERSON for text in slot.texts)
        ours = [] if is_final else list(dict.fromkeys(line for text in slot.texts for line in _comments(text)))
        return _entry_lines(entry, theirs + ours, is_filled and not is_final, [], targets)

    def _obsolete(self) -> list[list[str]]:
        """Those that only the earlier output has. gettext refuses one that has a twin in use."""
        taken, blocks = {entry.key for entry in self._entries if entry.values}, []
        for entry in (*self._retired, *(self.earlier._entries if self.earlier else ())):
            if (entry.is_obsolete or entry in self._retired) and entry.key not in taken:
                taken.add(entry.key)
                lines = (*entry.source_lines, *entry.target_lines)
                blocks.append(
                    [*entry.comments_of(" ,"), *(line if entry.is_obsolete else f"#~ {line}" for line in lines)]
                )
        return blocks

    @cached_property
    def _owner(self) -> "Catalogue":
        """Whose header the output has."""
        return self.earlier if self.earlier and self.earlier._header else self

    @cached_property
    def _plural_forms(self) -> str:
        from babel import UnknownLocaleError
        from babel.messages.plurals import get_plural

        given = self._owner._fields.get("Plural-Forms", "")
        if self._owner._is_of_target and re.match(r"\s*nplurals\s*=\s*\d", given):
            return str(given)
        try:
            return get_plural(self.request.target.replace("-", "_")).plural_forms
        except (UnknownLocaleError, ValueError):
            raise HeaddivError(f"{self.request.name} needs the Plural-Forms of {self.request.target}") from None

    def _header_lines(self) -> list[str]:
        owner, header = self._owner, self._owner._header or Entry(1)
        fields = owner._fields | {"Content-Type": "text/plain; charset=UTF-8"}
        if not owner._is_of_target:
            fields["Language"] = self.request.target.replace("-", "_")
        if any("msgid_plural" in slot.place[0].values for slot in self.slots):
            fields["Plural-Forms"] = self._plural_forms
        if fields == owner._fields:
            return [*header.comments, *header.source_lines, *header.target_lines]
        lines = field_lines("msgstr", "".join(f"{name}: {value}\n" for name, value in fields.items()))
        return [*header.comments, 'msgid ""', *lines]

    def _takes_singular(self, has_number: bool) -> list[bool]:
        """For each form. Russian's first serves 21 too, so "One file" will not do for it."""
        try:
            count, rule = re.findall(r"nplurals\s*=\s*(\d\d?)\s*;\s*plural\s*=([^;]+)", self._plural_forms)[0]
            form_of = list(map(gettext.c2py(rule), _COUNTS))
        except (IndexError, ValueError, ArithmeticError) as error:
            if isinstance(error, HeaddivError):
                raise
            self.request.refuse("PO", "its Plural-Forms cannot be read")
        is_own = int(count) > 1 and (has_number or form_of[2:].count(form_of[1]) == 0)
        return [is_own and form == form_of[1] for form in range(int(count))]


def _entry_lines(
    entry: Entry, comments: list[str], is_fuzzy: bool, previous: list[str], targets: list[str]
) -> list[str]:
    flags = [*(["fuzzy"] if is_fuzzy else []), *(flag for flag in entry.flags if flag != "fuzzy")]
    flag_lines = [f"#, {', '.join(flags)}"] if flags else []
    return [*comments, *entry.comments_of(".:"), *flag_lines, *previous, *entry.source_lines, *targets]


def _comments(text: Text) -> list[str]:
    doubts, alternatives = remarks(text)
    if text.state == FAILED and not doubts:
        doubts = "it has no translation yet"
    lines = [*([_OURS[0] + doubts] if doubts else []), *(_OURS[1] + each for each in alternatives)]
    return [re.sub(r"[\r\n]+", r"\\n", line) for line in lines]
