"""Fill in a PO file with Babel: python po_file.py messages.po > translated.po"""

import sys
from pathlib import Path

from babel.messages.pofile import read_po, write_po

from headdiv_fairseq import Translator

with open(sys.argv[1] if sys.argv[1:] else Path(__file__).with_name("messages.po"), "rb") as source:
    catalog = read_po(source)
empty = [each for each in catalog if each.id and not each.string and not each.pluralizable]
found = Translator().translate([each.id for each in empty], m=1)
for message, best in zip(empty, found, strict=True):
    message.string, message.flags = best[0].text if best else "", message.flags | {"fuzzy"}  # for a person to check
write_po(sys.stdout.buffer, catalog)
