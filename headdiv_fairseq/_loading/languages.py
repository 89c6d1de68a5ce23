"""Match the language that a user names to one of a model's own codes."""

from collections.abc import Collection

from .._errors import HeaddivError


def choose_language(given: str | None, offered: Collection[str], flag: str) -> str:
    """`de` finds `deu_Latn` and `de_DE`; `zh-Hans` finds `zho_Hans`."""
    listed = ", ".join(sorted(offered))
    if given is None:
        if len(offered) == 1:
            return next(iter(offered))
        raise HeaddivError(f"this model needs {flag}; it offers {listed}")
    found = [code for code in offered if _spelling(code) == _spelling(given)] or _same_language(given, offered)
    if len(found) > 1:
        raise HeaddivError(f"{flag} {given} is ambiguous; this model offers {', '.join(sorted(found))}")
    if not found:
        raise HeaddivError(f"{flag} {given} is not one of this model's; it offers {listed}")
    return found[0]


def plain_code(code: str) -> str:
    """`de` for `deu_Latn`, for the tools that split and tokenise text."""
    return _parts(code)[0] or code


def _spelling(code: str) -> str:
    return code.strip("<>[]_").replace("-", "_").lower()


def _same_language(given: str, offered: Collection[str]) -> list[str]:
    language, script, region = _parts(given)
    parts = {code: _parts(code) for code in offered}
    found = [
        code for code, own in parts.items() if language and own[0] == language and own[1] in (script or own[1], None)
    ]
    return [code for code in found if region and parts[code][2] == region] or found


def _parts(code: str) -> tuple[str | None, str | None, str | None]:
    """Its language, script and region."""
    import langcodes

    try:
        tag = langcodes.Language.get(_spelling(code)).prefer_macrolanguage()
    except ValueError:
        return None, None, None
    return tag.language, tag.script, tag.territory
