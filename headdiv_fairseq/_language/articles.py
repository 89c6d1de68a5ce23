"""The forms of an article that a noun decides between. A model chooses among them for a term that it did not write."""

import re

from .lemmas import lemmas_for

_FEMININE = re.compile("(ung|heit|keit|schaft|ion|tät)$")
_FEMININE_WITHOUT_S = re.compile("(e|ik|in|ei|ur|a|nz|ft)$")
_GENITIVE = 3
# Masculine, feminine and neuter, in the nominative, accusative, dative and genitive.
_GERMAN = [
    "der,die,das,den,die,das,dem,der,dem,des,der,des",
    *(",".join(stem + each for each in "er,e,es,en,e,es,em,er,em,es,er,es".split(",")) for stem in ("dies", "jed")),
    *(
        ",".join(stem + each for each in ",e,,en,e,,em,er,em,es,er,es".split(","))
        for stem in "ein kein mein dein sein ihr unser".split()
    ),
    *("zum,zur,zum", "im,in der,im", "am,an der,am", "vom,von der,vom", "beim,bei der,beim", "in den,in die,ins"),
]
_FORMS = {
    "en": ["a,an"],
    "de": _GERMAN,
    "fr": [
        *("le,la,l'", "du,de la,de l'", "au,à la,à l'", "de,d'"),
        *("un,une", "ce,cet,cette", "mon,ma", "ton,ta", "son,sa"),
    ],
    "es": ["el,la", "los,las", "del,de la", "al,a la", "un,una", "este,esta", "estos,estas"],
    "it": ["il,lo,la,l'", "i,gli,le", "un,uno,una,un'"],
    "pt": ["o,a", "os,as", "um,uma", "do,da", "no,na"],
    "nl": ["de,het", "deze,dit"],
}


def last_article(text: str, language: str | None) -> tuple[int, list[str]]:
    """Where the article that ends a text begins, and its forms with their spaces, its own first. Or the end, and ""."""
    plain = text.lower().replace("’", "'")
    groups = [[each + " " * (each[-1] != "'") for each in group.split(",")] for group in _FORMS.get(language or "", ())]
    found = [(len(own), group) for group in groups for own in group if plain.endswith(own) and _is_apart(plain, own)]
    if not found:
        return len(text), [""]
    length, group = max(found, key=lambda each: each[0])
    own = text[-length:]
    spelt = (each.replace("'", "’") if "’" in text else each for each in group)
    return len(text) - length, list(
        dict.fromkeys([own, *(each.capitalize() if own[0].isupper() else each for each in spelt)])
    )


def fitting(articles: list[str], noun: str, form: str, language: str | None, is_plural: bool) -> list[str]:
    """Those of `last_article`'s that can stand before this form of a noun. In German they must keep the case."""
    if language != "de" or not (articles[0] and noun[:1].isupper() and (lemmas := lemmas_for(language))):
        return articles
    if is_plural:
        return articles[:1]
    own = articles[0].lower().strip()
    table = next(each.split(",") for each in _GERMAN if own in each.split(","))
    has_s = not {noun + "s", noun + "es"}.isdisjoint(lemmas.forms(noun))  # which a feminine has in no case
    is_feminine = _FEMININE.search(noun) or (_FEMININE_WITHOUT_S.search(noun) and not has_s)
    genders = (1,) if is_feminine else (0, 2) if has_s else (0, 1, 2)
    allowed = {
        table[3 * case + gender]
        for case in {at // 3 for at, each in enumerate(table) if each == own}
        for gender in genders
        if (
            form == noun
            if gender == 1
            else not has_s or form.removeprefix(noun) in (("s", "es") if case == _GENITIVE else ("",))
        )
    }
    return [each for each in articles if each.lower().strip() in allowed]


def agrees(article: str, adjective: str, language: str | None) -> bool:
    """Whether an adjective can follow this article in the singular. Only German's show that."""
    if language != "de":
        return True
    word, ending = article.lower().split()[-1], adjective.strip()[-2:]
    if word.endswith(("ein", "ihr", "unser")):
        return ending in ("er", "es")
    if word in ("der", "dieser", "jeder", "dieses", "jedes"):
        return ending == "en" or ending.endswith("e")
    return ending.endswith("e") if word.endswith("e") or word in ("das", "ins") else ending == "en"


def _is_apart(text: str, ending: str) -> bool:
    return not text[: -len(ending)][-1:].isalnum()
