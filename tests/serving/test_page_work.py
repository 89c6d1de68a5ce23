"""No way of working with the page loses a wording."""

import json
import random
import re

import pytest
from pages import DOG, SOFA, Editor
from playwright.sync_api import expect

pytestmark = pytest.mark.browser
in_both = pytest.mark.parametrize("editor", ["chromium", "firefox"], indirect=True)
MINE, OTHER = "My dog runs across the meadow.", "Another dog runs."


@in_both
def test_a_wording_outlasts_a_change_to_its_source(editor, server):
    editor.open(server, f"{SOFA} {DOG.replace('rennt', 'rent')}").write(1, MINE)
    editor.settled().shown()
    editor.edit(len(SOFA) + 12, len(SOFA) + 12, "n")
    assert editor.texts()[1] == MINE and editor.source.input_value().endswith(DOG)
    expect(editor.sentences.nth(1)).to_have_class(re.compile("stale"))
    editor.keys.press("Control+z")
    expect(editor.settled().sentences.nth(1)).to_have_class(re.compile("decided"))
    editor.press("Redo")
    editor.source.fill(f"{SOFA} {DOG.replace('die', 'eine')}")  # as after mending it in another program
    assert editor.texts()[1] == MINE
    editor.select(1)
    editor.press("Accept")
    expect(editor.sentences.nth(1)).to_have_class(re.compile("decided"))


@in_both
def test_equal_sentences_keep_their_own(editor, server):
    editor.open(server, f"{DOG} {DOG}").write(0, OTHER)
    editor.write(1, MINE)
    editor.edit(4, 8, "Pferd")
    assert editor.texts() == [OTHER, MINE]
    editor.keys.press("Control+z")
    editor.settled().edit(0, len(DOG) + 1)
    assert editor.texts() == [MINE] and editor.page.locator("#aside .wording").all_text_contents() == [OTHER]


@in_both
def test_two_tabs(editor, server):
    other = Editor(editor.open(server).page.context.new_page()).open(server)
    editor.page.bring_to_front()
    editor.source.fill(f"{DOG} {SOFA}")
    editor.settled().write(0, MINE)
    editor.add_term("Sofa", "settee")
    other.page.bring_to_front()
    other.page.get_by_role("slider").press("End")
    expect(other.result).to_contain_text(MINE)
    for each in (editor, other):
        first, second = each.reload().texts()
        assert first == MINE and "settee" in second and each.page.locator("#variety-value").text_content() == "1"


@in_both
def test_one_history(editor, server):
    first = editor.open(server, f"{DOG} {SOFA}").texts()
    editor.write(0, MINE)
    editor.settled().pick(0, 1)
    picked = editor.texts()
    assert picked[0] not in (MINE, first[0]) and MINE in editor.wordings()
    editor.press("Clear")
    assert not editor.texts() and "Hund" not in editor.page.evaluate("JSON.stringify(localStorage)")
    editor.press("Undo")
    assert editor.texts() == picked
    editor.source.focus()
    editor.keys.press("Control+z")
    assert editor.texts() == [MINE, first[1]] and editor.source.input_value() == f"{DOG} {SOFA}"


@in_both
def test_typing_selecting_and_deleting_across_sentences(editor, server):
    dog, sofa = editor.open(server, f"{DOG} {SOFA}").texts()
    editor.result.focus()
    editor.keys.press("Control+Home"), editor.keys.press("ArrowRight"), editor.keys.press("ArrowRight")
    editor.keys.type("bigg"), editor.keys.press("Backspace"), editor.enter(" 😀 ")
    assert editor.texts() == [dog.replace("dog", "big 😀 dog"), sofa]
    editor.keys.press("Control+a")
    assert editor.page.evaluate("getSelection().toString()") == " ".join(editor.texts())
    editor.keys.type("No")
    assert editor.texts() == ["No", ""] and dog.replace("dog", "big 😀 dog") in editor.wordings()


def test_an_input_method(editor, server):
    editor.open(server, DOG).select(0)
    protocol = editor.page.context.new_cdp_session(editor.page)
    for text in ("g", "gou"):
        protocol.send("Input.imeSetComposition", {"text": text, "selectionStart": len(text), "selectionEnd": len(text)})
    editor.keys.insert_text("狗")
    assert editor.texts() == ["狗"] == editor.reload().texts()
    editor.faults[:] = [each for each in editor.faults if "inline style" not in str(each)]  # the browser's own


def test_an_edit_that_an_extension_makes(editor, server):
    (dog,) = editor.open(server, DOG).texts()
    editor.result.get_by_text("dog").evaluate(
        "word => (word.textContent = 'pup', word.dispatchEvent(new Event('input', {bubbles: true})))"
    )
    assert editor.reload().texts() == [dog.replace("dog", "pup")]


def test_a_term_leaves_choices_alone(editor, server, demo):
    editor.open(server, f"Ein Hund sieht einen Hundeschlitten. {DOG} Ein Hundeschlitten fährt.").pick(0, 0)
    before = editor.texts()
    editor.asked.clear()
    editor.add_term("Hund", "puppy")
    expect(editor.result).to_contain_text("puppy")
    assert editor.texts()[::2] == before[::2] and sum(each.endswith("/translate") for each in editor.asked) == 2
    expect(editor.page.locator("#card")).to_contain_text('"Hund" should be "puppy"')
    editor.select(1)
    assert editor.wordings() == [each.text for each in demo.translate(DOG, glossary={"Hund": "puppy"})]
    editor.press("Remove Hund")
    expect(editor.result).not_to_contain_text("puppy")


@in_both
def test_what_release_0_3_0_stored(editor, server):
    def key(count, text, target="en"):
        return json.dumps(["de", target, count, text], separators=(",", ":"), ensure_ascii=False)

    chosen = {key(2, DOG): {"text": MINE, "doubts": [], "isOwn": True}, key(1, SOFA): {"text": "A man sleeps."}}
    chosen |= {key(1, "Weg."): {"text": "Gone.", "isOwn": True}, key(1, DOG, "fr"): {"text": "Chien.", "isOwn": True}}
    stored = {"text": f"{DOG} {DOG} {SOFA}", "source": "de", "target": "en", "variety": 0.6, "chosen": chosen}
    stored["terms"] = {"de en": [{"source": "Hund", "target": "puppy"}]}
    editor.open(server).page.evaluate("text => localStorage.setItem('headdiv-page-1', text)", json.dumps(stored))
    for _ in range(2):  # the second time from today's format
        first, *others = editor.reload().texts()
        assert "puppy" in first and others == [MINE, "A man sleeps."]
        assert editor.page.locator("#aside .wording").all_text_contents() == ["Gone.", "Chien."]
        assert editor.page.locator("#variety-value").text_content() == "0.6"
        editor.press("Accept")
    assert editor.page.evaluate("localStorage.getItem('headdiv-page-1')") is None


def test_what_release_0_4_0_stored(editor, server):
    def chosen(text, source, is_own):
        return {"de en": {"text": text, "source": source, "isOwn": is_own, "others": []}}

    sentences = [
        {"text": DOG, "terms": [], "start": 0, "end": 30, "id": 0.1, "choices": {}},
        {"text": DOG, "terms": [], "start": 31, "end": 61, "id": 0.2, "choices": chosen(MINE, DOG, True)},
        {"text": SOFA, "terms": [], "start": 62, "end": 115, "id": 0.3, "choices": chosen("He sleeps.", SOFA, False)},
    ]
    shelf = [{"id": 0.4, "text": "Weg.", "choices": chosen("Gone.", "Weg.", True), "count": 1, "isFresh": False}]
    document = {"text": f"{DOG} {DOG} {SOFA}", "file": None, "sentences": sentences, "shelf": shelf}
    document["terms"] = {"de en": [{"source": "Hund", "target": "puppy"}]}
    stored = {"headdiv-document-2": document, "headdiv-settings-2": {"source": "de", "target": "en", "variety": 1}}
    editor.open(server).page.evaluate(
        "all => Object.assign(localStorage, all)", {key: json.dumps(each) for key, each in stored.items()}
    )
    first, *others = editor.reload().texts()
    assert "puppy" in first and others == [MINE, "He sleeps."]
    assert editor.page.locator("#aside .wording").all_text_contents() == ["Gone."]
    assert float(editor.page.locator("#variety-value").text_content()) == 1


def test_a_full_storage(editor, server):
    editor.open(server, DOG).page.evaluate(
        "for (let size = 1 << 22, n = 0; size; ) try { localStorage[n++] = 'x'.repeat(size) } catch { size >>= 1 }"
    )
    editor.write(0, MINE)
    expect(editor.page.get_by_role("alert")).to_contain_text("Copy or download it first")
    assert editor.texts() == [MINE]


@pytest.mark.parametrize(("editor", "seed"), [("chromium", 0), ("chromium", 1), ("firefox", 2)], indirect=["editor"])
def test_a_random_walk(editor, server, seed):
    """After each step, every wording that was typed is in the translation, in a sentence's list, or set aside."""
    rng, typed = random.Random(seed), set()
    editor.open(server, f"{DOG} {DOG}\n\nEin Kind lacht. {DOG}")

    def reachable():
        found = set(editor.settled().page.locator("#aside .wording").all_text_contents())
        for number in range(editor.settled().sentences.count()):
            editor.select(number)
            found |= set(editor.wordings())
        return found

    for step in range(30):
        size, count = len(editor.source.input_value()), editor.sentences.count()
        start, action = rng.randrange(size + 1), rng.choice("write write pick cut paste clear reload term".split())
        if action == "write" and count:
            editor.write(rng.randrange(count), text := f"Wording {step}.")
            typed.add(text)
        elif action == "pick" and count:
            editor.pick(rng.randrange(count), 0)
        elif action == "cut" and start < size:
            editor.edit(start, min(size, start + rng.choice([1, 5, 40])))
        elif action == "clear":
            editor.press("Clear"), editor.press("Undo")
        elif action == "reload":
            editor.reload()
        elif action == "term":
            editor.add_term("Hund", f"puppy{step}")
        else:
            editor.edit(start, start, rng.choice([f" {DOG} ", ". Ein ", "x", "\n"]))
        if rng.random() < 0.7:  # or else the next step comes before the server's answer
            assert typed <= reachable(), (step, action)
        elif action in ("cut", "paste"):
            editor.edit(0, 0, "Da ")
        editor.settled()
    assert typed and typed <= reachable()
