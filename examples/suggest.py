"""Write a translation word by word. Type a suggestion's number, your own next words, or - to take a word back.

Usage: python examples/suggest.py ["A German sentence"]
"""

import sys

from headdiv_fairseq import HeaddivError, Translator

sentence = sys.argv[1] if sys.argv[1:] else "Ein Mann schläft in einem grünen Raum auf einem Sofa."
translator, prefixes = Translator(), [""]
print(sentence)
while True:
    prefix = prefixes[-1]
    try:
        offered = dict(enumerate(translator.suggest(sentence, prefix), 1))
    except HeaddivError as error:
        print(error)
        offered = {}
    for number, each in offered.items():
        print(f"  {number}  {each.next or '(end)':<12} {each.text}")
    try:
        typed = input(f"> {prefix}").strip()
    except (EOFError, KeyboardInterrupt):
        print()
        break
    chosen = offered.get(int(typed)) if typed.isdecimal() else None
    if chosen and not chosen.next:
        print(chosen.text.strip())
        break
    if chosen:
        word = chosen.text[len(prefix) :].split()[0]  # with its punctuation
        prefixes.append(f"{prefix}{word} ")  # the space says that it is whole
    elif typed == "-":
        prefixes = prefixes[:-1] or [""]
    elif typed:
        prefixes.append(f"{prefix}{typed} ")
