"""Choose among any system's candidates by likeness in meaning. Needs `pip install sentence-transformers`."""

from sentence_transformers import SentenceTransformer

from headdiv_fairseq import select

embedder = SentenceTransformer("sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2")


def likeness(hypotheses, references):
    return embedder.similarity(embedder.encode(hypotheses), embedder.encode(references))


candidates = [
    "Die Brücke ist bis zum Frühjahr gesperrt.",
    "Die Brücke bleibt bis zum Frühling geschlossen.",
    "Bis zum Frühjahr ist die Brücke gesperrt.",
    "Die Brücke ist bis zum Frühling zu.",
    "Bis zum Frühling bleibt die Brücke geschlossen.",
    "Die Brücke bleibt bis zum Frühjahr gesperrt.",
    "Die Brücke ist bis zur Feder geschlossen.",
]
for each in select(candidates, "The bridge is closed until spring.", metric=likeness):
    print(each.text)
