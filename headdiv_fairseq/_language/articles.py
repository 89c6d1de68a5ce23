"""The forms of an article that a noun decides between. A model chooses among them for a term that it did not write."""

_GERMAN_STEMS = "ein kein mein dein sein ihr unser".split()
_FORMS = {
    "en": ["a an"],
    "de": [
        "der die das den dem des",
        "dieser diese dieses diesen diesem",
        "jeder jede jedes jeden jedem",
        "zum zur",
        *(" ".join(stem + ending for ending in ("", "e", "en", "em", "er", "es")) for stem in _GERMAN_STEMS),
    ],
    "fr": ["le la", "un une", "ce cet cette", "mon ma", "ton ta", "son sa"],
    "es": ["el la", "los las", "un una", "este esta", "estos estas"],
    "it": ["il lo la", "i gli le", "un uno una"],
    "pt": ["o a", "os as", "um uma", "do da", "no na"],
    "nl": ["de het", "deze dit"],
}


def other_forms(word: str, language: str | None) -> list[str]:
    """The word itself comes first. language: a plain code."""
    forms = next((each.split() for each in _FORMS.get(language or "", ()) if word.lower() in each.split()), [])
    return list(dict.fromkeys([word, *(each.capitalize() if word.istitle() else each for each in forms)]))
