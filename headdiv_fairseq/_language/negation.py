"""The words and affixes by which a language denies something."""

from functools import cache

import regex

from .codes import plain_language

_WORDS = {
    "ar": "و?(?:لا|لم|لن|ليس|ليست|غير|عدم|بدون|دون)",
    "bg": r"не|ни|няма\w*|никога|нищо|никой|без",
    "cs": r"ani|nikdy|nic|nikdo|žádn\w+|bez|ne",
    "da": "ikke|ingen|intet|aldrig|uden",
    "de": r"nicht(?! nur)|kein\w*|nie|niemals|nichts|niemand\w*|nirgend\w*|weder|ohne",
    "el": r"δεν?|μην?|όχι|ποτέ|τίποτα|χωρίς",
    "en": r"not(?! only| merely| just)|no(?!\.? ?\d)|never|none|nobody|nothing|nowhere|neither|nor|cannot|without",
    "es": r"no|ni|nunca|jamás|nada|nadie|ning[uú]n\w*|tampoco|sin",
    "et": "ei|pole|mitte|ära|ärge|ilma",
    "fa": r"نه|نیست\w*|هیچ|هرگز|بدون|نکن\w*|ندار\w*",
    "fi": r"en|et|ei|emme|ette|eivät|eikä|älä|älkää|ilman",
    "fr": r"ne|pas|jamais|rien|aucune?|ni|sans|non",
    "he": r"[וש]?(?:לא|אין|אינ\w+|אל)|בלי|ללא",
    "hi": "नहीं|न|मत|बिना",
    "hr": r"ne|ni|nije|nis\w+|nema\w*|nemoj\w*|neć\w+|nikada?|ništa|bez",
    "hu": r"nem|ne|nincs\w*|sem|soha|semmi\w*|nélkül",
    "id": "tidak|tak|bukan|jangan|belum|tanpa",
    "is": r"ekki|aldrei|engin\w*|ekkert|án",
    "it": r"non|mai|niente|nulla|nessun\w*|né|senza",
    "ko": "안|못",
    "lt": r"ne|nėra|niek\w+|be",
    "lv": r"nav|ne|nekad|bez",
    "nl": "niet|geen|nooit|niets|niemand|nergens|zonder",
    "no": "ikke|ingen|ingenting|aldri|uten",
    "pl": r"nie|ani|nigdy|nic|nikt|żad\w+|bez",
    "pt": r"não|nem|nunca|jamais|nada|ninguém|nenhum\w*|sem",
    "ro": r"nu|nici\w*|nimic|nimeni|fără",
    "ru": r"не|нет|ни|никогда|ничего|никто|нельзя|без",
    "sk": r"nie|ani|nikdy|nič|nikto|žiadn\w+|bez",
    "sl": r"ne|ni|nis\w+|nima\w*|nikoli|nič|brez",
    "sv": r"inte|ej|ing(?:en|et|a|enting)|aldrig|utan",
    "tr": r"değil\w*|yok\w*|hiç|asla",
    "uk": r"не|ні|нема[є]?|ніколи|нічого|ніхто|без",
    "vi": "không|chẳng|chưa|đừng",
}
_VERB_PREFIX = r"\bne(?!bo|ž\b|j[^sd]|děl[eiíy]\b|deľ|be\b|bol)(?=\w\w)"
_AFFIXES = {
    "cs": _VERB_PREFIX,
    "sk": _VERB_PREFIX,
    "lt": r"\bne(?=\w{3})",
    "lv": r"\bne(?=\w{3})",
    "en": r"n['’]t\b",
    "fa": r"\bن(?=می)",
    "fr": r"\bn['’]",
    "ro": r"\bn-",
    "tr": r"(?<=\w\w)(?:m[ıiuü](?=yor)|m[ae](?=z|d[ıi]|y[ıiae]|m[ıi]ş))",
    "ja": "ない|なかっ|なく|ません|ず[にと、]|禁止",
    "ko": "않|없|아니|아닙|못하|마세요|마십시오|말아",
    "th": "ไม่|อย่า(?!ง)|ห้าม",
    "zh": "不(?!仅|过|但|断|少|同|错|管|久)|没有?|沒有?|未(?!来|來)|无(?!论)|無(?!論)|并非|勿|禁止"
    "|(?<![特区分性级告类识个])别(?![人的])",
}
_ALIKE = {"nb": "no", "nn": "no", "ms": "id", "bs": "hr", "sr": "hr"}


@cache
def negation_pattern(language: str | None) -> regex.Pattern[str] | None:
    """None for a language that is not listed."""
    code = plain_language(language) or ""
    code = _ALIKE.get(code, code)
    parts = [*([rf"\b(?:{_WORDS[code]})\b"] if code in _WORDS else []), *filter(None, [_AFFIXES.get(code)])]
    return regex.compile("|".join(parts), regex.IGNORECASE) if parts else None
