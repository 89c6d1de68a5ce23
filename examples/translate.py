"""Five translations of one sentence, from the demo model."""

from headdiv_fairseq import Translator

translator = Translator()
for translation in translator.translate("Vor einem kleinen Laden sitzt ein alter Mann und liest Zeitung."):
    print(f"{translation.score:.2f}  {translation.text}")
