"""Up to five translations of one sentence, from the demo model."""

from headdiv_fairseq import Translator

translator = Translator()
for translation in translator.translate("Zwei Kinder in gelben Jacken spielen am Strand mit einem Hund."):
    print(f"{translation.score:.2f}  {translation.text}")
