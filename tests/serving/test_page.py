"""The page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright
from servers import serving
from support import make_model

pytestmark = pytest.mark.browser

DOG, SOFA = "Ein Hund rennt über die Wiese.", "Ein Mann schläft in einem grünen Raum auf einem Sofa."


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    assert chromium, "install Chromium"
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    with browser.new_context(permissions=["clipboard-read", "clipboard-write"]) as context:
        page, faults = context.new_page(), []
        page.asked = []
        page.on("request", lambda request: page.asked.append(request.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        yield page
    assert not faults and all(each.startswith("http://127.0.0.1:") for each in page.asked)


def translate(page, server, text):
    if page.url != server.url:
        page.goto(server.url)
        expect(page.locator("#model")).not_to_be_empty()
    page.get_by_label("Text to translate").fill(text)
    expect(page.get_by_role("button", name="Copy")).to_be_enabled()
    return page.locator("#result")


def wordings(page, card=0):
    return page.locator(".card").nth(card).locator(".wording").all_text_contents()


def expected(demo, sentence, variety=0.3, **options):
    return [each.text for each in demo.translate(sentence, variety=variety, **options)]


def test_choosing_undoing_and_copying(page, server, demo):
    dog, sofa = expected(demo, DOG), expected(demo, SOFA)
    result = translate(page, server, f"{DOG} {SOFA}\n\n{DOG}")
    assert [wordings(page, each) for each in range(3)] == [dog, sofa, dog]
    expect(page.locator(".card .differs").first).to_have_css("font-weight", "700")
    page.get_by_role("radio").nth(2).check()
    assert result.text_content() == f"{dog[2]} {sofa[0]}\n\n{dog[0]}"
    page.get_by_role("button", name="Undo").click()
    assert result.text_content().startswith(dog[0])
    page.get_by_role("button", name="Redo").click()
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#status")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"{dog[2]} {sofa[0]}\n\n{dog[0]}"
    page.reload()
    expect(result).to_have_text(f"{dog[2]} {sofa[0]}\n\n{dog[0]}")
    page.get_by_role("button", name="Clear").click()
    expect(result).to_be_empty()
    assert "Hund" not in page.evaluate("JSON.stringify(localStorage)")


def test_the_slider_asks_the_server_nothing(page, server, demo):
    translate(page, server, SOFA)
    page.asked.clear()
    page.get_by_role("slider").press("End")
    assert wordings(page) == expected(demo, SOFA, 1) != expected(demo, SOFA)
    assert not page.asked


def test_doubts_are_marked_and_explained(page, server, demo):
    sentence = "Der Finanzminister kauft 17 Hunde."
    translate(page, server, sentence)
    doubted = [each for each in demo.translate(sentence, variety=0.3) if each.doubts]
    assert doubted and page.locator(".card .why").count() == len(doubted)
    expect(page.locator(".card .doubted").first).to_have_css("text-decoration-style", "wavy")


def test_a_word_shows_its_source_its_rivals_and_its_heads(page, server, demo):
    result = translate(page, server, SOFA)
    text, word = result.text_content(), result.get_by_text("green", exact=True)
    word.hover()
    expect(page.get_by_role("tooltip")).to_have_text("From grünen")
    expect(page.locator(".original .lit")).to_have_text("grünen")
    word.click()
    prefix = text.partition("green")[0]
    page.locator("#panel .option").nth(1).click()
    expect(result).to_have_text(demo.suggest(SOFA, prefix, m=6)[1].text)
    expect(page.get_by_text("Your own wording")).to_be_visible()
    result.locator(".word").nth(2).click()
    page.get_by_role("button", name="attention heads").click()
    heads = demo.steer(SOFA, prefix="A man ")
    expect(page.locator(".head .pointed")).to_have_text([each.source_word.replace("</s>", "(end)") for each in heads])
    page.locator(".head").last.click()
    expect(result).to_have_text(heads[-1].translation)


def test_by_keyboard_alone(page, server, demo):
    result, keys, dog = translate(page, server, DOG), page.keyboard, expected(demo, DOG)
    for _ in range(3):  # the target, Copy, and the sentence
        keys.press("Tab")
    keys.press("Home"), keys.press("ArrowRight"), keys.press("ArrowRight")
    expect(page.get_by_role("tooltip")).to_have_text("From Hund")
    keys.type("big 😀 ")
    assert result.text_content() == dog[0].replace("dog", "big 😀 dog")
    keys.press("Control+z")
    assert result.text_content() == dog[0]
    keys.press("Home"), keys.press("Enter")
    expect(page.locator("#panel .option").first).to_be_focused()
    keys.press("ArrowDown"), keys.press("Enter")
    expect(result).to_have_text(demo.suggest(DOG, m=6)[1].text)
    keys.press("Enter"), keys.press("Escape")
    expect(result.get_by_role("textbox")).to_be_focused()
    for _ in range(3):  # the slider, the glossary, and the alternatives
        keys.press("Tab")
    keys.press("ArrowUp"), keys.press("ArrowUp")
    assert result.text_content() == dog[-2]


def test_a_term_reaches_every_alternative(page, server, demo):
    result = translate(page, server, f"{DOG} {SOFA}")
    page.get_by_role("radio").nth(1).check()
    page.get_by_text("Glossary").click()
    page.get_by_label("Term", exact=True).fill("Hund")
    page.get_by_label("Translate it as").fill("puppy")
    page.asked.clear()
    page.keyboard.press("Enter")
    expect(result).to_contain_text("puppy")
    assert wordings(page) == expected(demo, DOG, glossary={"Hund": "puppy"})
    assert sum(each.endswith("/translate") for each in page.asked) == 1
    page.get_by_role("button", name="Remove Hund").click()
    expect(result).to_contain_text("dog")


def test_markup_stays_text(page, server):
    markup = '<img src="x" onerror="document.title=1">'
    assert markup in translate(page, server, f"Ein Hund {markup} rennt.<script>x()</script>").text_content()
    assert page.locator("main img, main script").count() == 0


def test_an_overtaken_answer_is_dropped(page, server, demo):
    held = []
    page.route(
        "**/v1/translate", lambda route: held.append(route) if "Hund" in route.request.post_data else route.continue_()
    )
    page.goto(server.url)
    with page.expect_request("**/v1/translate"):
        page.get_by_label("Text to translate").fill(DOG)
    expect(page.locator("#status")).to_have_text("Translating…")
    with page.expect_event("requestfailed", lambda request: "Hund" in request.post_data):
        result = translate(page, server, SOFA)
    assert len(held) == 1 and result.text_content() == expected(demo, SOFA)[0]


def test_too_much_text_is_said_and_kept(page, server):
    page.goto(server.url)
    page.get_by_label("Text to translate").fill("a " * 10_001)
    expect(page.get_by_role("alert")).to_contain_text("20,000 characters")
    assert len(page.get_by_label("Text to translate").input_value()) == 20_002


def test_a_key_and_a_lost_server(page, demo):
    with serving("--api-key", "schlüssel") as first:
        page.goto(first.url)
        page.get_by_label("API key").fill("schlüssel")
        page.keyboard.press("Enter")
        expect(page.locator("#model")).not_to_be_empty()
        result = translate(page, first, DOG)
    page.get_by_label("Text to translate").fill(f"{DOG} {SOFA}")
    expect(page.get_by_role("alert")).to_contain_text("does not answer")
    assert result.text_content() == expected(demo, DOG)[0]
    with serving("--api-key", "schlüssel", port=first.port):
        expect(result).to_contain_text(expected(demo, SOFA)[0])
        expect(page.get_by_role("alert")).to_be_hidden()


def test_right_to_left_on_a_dark_phone(page, tmp_path):
    words = "كلب يجري في الحقل رجل ينام على الأريكة".split()
    model = make_model(tmp_path / "model", words=words)
    for old, new in (("de", "he"), ("en", "ar")):
        (model / f"dict.{old}.txt").rename(model / f"dict.{new}.txt")
    page.set_viewport_size({"width": 340, "height": 700})
    page.emulate_media(color_scheme="dark")
    with serving("--model", model, "--source-lang", "he", "--target-lang", "ar", "--max-len-b", 8) as server:
        result = translate(page, server, " ".join(words[:4]))
        for each in (result, page.locator("#text"), page.locator(".alternative").first):
            expect(each).to_have_css("direction", "rtl")
        result.locator(".word").first.click()
        expect(page.locator("#panel .option").first).to_be_visible()
        page.screenshot(path=tmp_path / "phone.png")
    assert page.evaluate("document.documentElement.scrollWidth") <= 340
    expect(page.locator("body")).to_have_css("background-color", "rgb(22, 24, 27)")
