"""A memory's near matches, in the search of real and of tiny models."""

import json
import math

import pytest
import torch
from hub_models import FAMILIES, hub_translator, make_hub_model
from support import DEMO, ROOT, headdiv, write

from benchmarks.stand_in import stand_in
from headdiv_fairseq import Translator
from headdiv_fairseq._decoding.candidates import TopTokens
from headdiv_fairseq._decoding.guidance import Leaning

MEMORY = ROOT / "examples/memory.tsv"
HOUND = [("Ein Hund rennt über die Wiese.", "A puppy races across the lawn.")]
DOG = "Ein Hund rennt über die grüne Wiese."


@pytest.fixture(scope="module")
def t5():
    return hub_translator("google-t5/t5-small", source_lang="en", target_lang="de")


@pytest.mark.parametrize("method", [{}, {"k": 0}], ids=["variety", "beam"])
def test_a_near_match_lends_its_words_and_its_style(t5, method):
    texts = ["Delete the selected folder?", "You have {total} unread messages.", "The minister resigned on Tuesday."]
    plain, guided = t5.translate(texts, **method), t5.translate(texts, memory=MEMORY, **method)
    assert guided[0][0].text.startswith("Ausgewählten Ordner entfernen") and "entfernen" not in plain[0][0].text
    assert guided[1][0].text == "Du hast {total} ungelesene Nachrichten." and not guided[1][0].doubts
    assert guided[2].match is None and [each.text for each in guided[2]] == [each.text for each in plain[2]]


@pytest.mark.parametrize(
    ("pair", "text", "old", "new"),
    [
        (("The trial ends in 14 days.", "Der Test läuft in 14 Tagen ab."), "The trial ends in 30 days.", "14", "30"),
        (("We keep it for 5 days.", "Wir heben es fünf Tage auf."), "We keep it for 7 days.", "fünf", "Tage"),
        (("It opens on Monday.", "Es öffnet am Montag."), "It opens on Friday.", "Montag", "Freitag"),
        (("Send {file} to {user}.", "Schicke {file} an {user}."), "Send {file} to us.", "QZ", "{file}"),
        (("Save it as a PDF file.", "Sichere es als PDF-Datei."), "Save it as a CSV file.", "PDF", "CSV"),
        (("The page is not locked.", "Die Seite ist nicht gesperrt."), "The page is locked.", "nicht", "Seite"),
        (("The page is locked.", "Die Seite ist gesperrt."), "The page is not locked.", "ist gesperrt", "nicht"),
    ],
)
@pytest.mark.parametrize("method", [{}, {"k": 4}], ids=["variety", "heads"])
def test_an_old_value_never_comes_through(t5, pair, text, old, new, method):
    found = t5.translate(text, memory=[pair], **method)
    assert found.match.similarity < 1 and new in found[0].text and not any(old in each.text for each in found)


@pytest.mark.parametrize("family", FAMILIES)
def test_every_family_is_steered(tmp_path, family, monkeypatch):
    """A random model reaches the same states only for the same sentence, so its pair is taken for a near match."""
    monkeypatch.setattr("headdiv_fairseq._memory.index.Memory.exact", lambda *_: None)
    translator = Translator(make_hub_model(tmp_path, family), device="cpu", **FAMILIES[family][0])
    options, pair = {"k": 0, "m": 1, "beam": 1, "max_len_b": 30}, ("the cat sees a dog", "never a green bird")
    plain, guided = (translator.translate(pair[0], **options, memory=each)[0].text for each in ((), [pair]))
    assert guided.startswith("never a gr") and not plain.startswith("never")


@pytest.mark.parametrize("flags", ["", "-k 4", "--method top-p", "--ban cat", "--precision fp32"])
def test_a_fairseq_model_is_steered_under_any_method(tmp_path, flags):
    memory = write(tmp_path / "m.tsv", map("\t".join, HOUND))
    plain, guided = (headdiv("translate", *flags.split(), *more, stdin=DOG).out for more in ((), ("--memory", memory)))
    assert "puppy" in guided and "puppy" not in plain


def test_an_ensemble_is_steered(tmp_path):
    (checkpoint,) = DEMO.glob("*.pt")
    memory, model = write(tmp_path / "m.tsv", map("\t".join, HOUND)), f"{checkpoint}:{checkpoint}"
    assert "puppy" in headdiv("translate", "--model", model, "--memory", memory, stdin=DOG).lines[0]


def test_the_general_path_says_that_it_is_not_steered(tmp_path):
    memory = write(tmp_path / "m.tsv", map("\t".join, HOUND))
    done = headdiv("translate", "-k", 0, "-m", 1, "--general", "--memory", memory, stdin=f"{DOG}\n{HOUND[0][0]}")
    assert "only exact ones" in done.err and done.lines[1] == HOUND[0][1] and "puppy" not in done.lines[0]


def test_an_exact_match_comes_before_the_models_own_outputs(demo):
    plain = demo.translate(HOUND[0][0], fill=True)
    found = demo.translate(HOUND[0][0], memory=HOUND, fill=True)
    assert (found[0].text, found[0].confidence, found.match.similarity, len(found)) == (HOUND[0][1], 1, 1, 5)
    assert found[1:] == plain[:4]
    assert "lawn" not in demo.translate(HOUND[0][0], memory=HOUND, ban=["lawn"])[0].text
    (lacking,) = demo.translate("{name} rennt.", memory={"{name} rennt.": "He runs."}, m=1)
    assert (lacking.text, [each.kind for each in lacking.doubts]) == ("He runs.", ["mark"])


def test_a_paragraph_matches_as_a_whole_and_by_its_sentences(demo):
    both = "Ein Hund rennt. Eine Frau singt."
    assert demo.translate(both, memory={both: "A pup runs as a lady sings."})[0].text == "A pup runs as a lady sings."
    found = demo.translate("Eine Frau singt. Ein Kind spielt.", memory={both: "A pup runs. A lady croons."})
    assert found[0].text.startswith("A lady croons. A ") and "pup" not in found[0].text


def test_suggestions_follow_it(demo, tmp_path):
    assert demo.suggest(DOG, "A ", memory=HOUND)[0].next == "puppy" != demo.suggest(DOG, "A ")[0].next
    memory = write(tmp_path / "m.tsv", map("\t".join, HOUND))
    done = headdiv("suggest", HOUND[0][0], "--prefix", "A puppy ra", "--memory", memory, "--format", "json")
    first = json.loads(done.out)["suggestions"][0]
    assert (first["next"], first["text"]) == ("races", HOUND[0][1])


def test_an_llm_gets_examples_and_is_not_asked_for_what_is_approved():
    prompts = []

    def answer(request):
        prompts.append(request["messages"][0]["content"])
        return ["Du hast 147 ungelesene Briefe."] * request.get("n", 1)

    with stand_in(answer) as url:
        flags = f"--endpoint {url} --model m --source-lang en --target-lang de -m 1 --format jsonl".split()
        done = headdiv("translate", *flags, "--memory", MEMORY, stdin="You have {n} unread letters.\nLog out\n")
        denied = len(prompts)
        assert "match" in headdiv("translate", *flags, "--memory", MEMORY, stdin="You have no unread messages.").out
        assert prompts[denied:] and not any("=>" in each for each in prompts[denied:])
        del prompts[denied:]
    near, exact = map(json.loads, done.lines)
    assert all("You have 147 unread messages. => Du hast 147 ungelesene Nachrichten." in each for each in prompts)
    assert prompts and near["match"]["source"] == "You have {count} unread messages."
    assert exact["match"] == {"source": "Log out", "translation": "Abmelden", "similarity": 1}


def test_a_shortlist_leans_as_the_whole_vocabulary_does():
    generator = torch.Generator().manual_seed(0)
    log_probs = (3 * torch.randn(50, 12, generator=generator)).log_softmax(1)
    leaning = Leaning(torch.randint(1, 12, (50, 2), generator=generator), torch.rand(50, 2, generator=generator) * 0.4)
    rows = torch.arange(50)
    whole = leaning.applied(log_probs.clone())
    listed, wanted = leaning.applied_to_best(TopTokens.of(log_probs, rows, 11, 0)), TopTokens.of(whole, rows, 11, 0)
    assert whole.logsumexp(1).abs().max() < 1e-5 and torch.equal(listed.tokens, wanted.tokens)
    assert torch.allclose(listed.scores, wanted.scores) and torch.allclose(listed.end, wanted.end)
    short = Leaning(torch.tensor([[9, 9]]), torch.tensor([[0.3, 0.3]]))
    found = short.applied_to_best(TopTokens(torch.tensor([[0.0, -9]]), torch.tensor([[1, 2]]), torch.tensor([-9.0])))
    assert found.tokens.tolist() == [[9, 1]] and found.scores[0].tolist() == pytest.approx(
        [math.log(0.6), math.log(0.4)]
    )
