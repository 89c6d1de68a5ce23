"""The docs' commands run as they are written, and their links lead somewhere."""

import re
import subprocess
import sys
from urllib.request import urlopen

import pytest
from hub_models import hub_translator
from support import ENVIRONMENT, ROOT, run

README, PAGES = ROOT / "README.md", sorted(ROOT.glob("docs/*.md"))
BLOCK = re.compile(r"^```(bash|console|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
# These targets set up an environment, run this very test or never end.
PRELUDE = f"set -euo pipefail; make() {{ command make --dry-run -C '{ROOT}' \"$@\"; }}\n"


def opening(page):
    return BLOCK.match(page.read_text("utf-8").split("\n\n", 1)[1])


BLOCKS = {f"README {number}": each for number, each in enumerate(BLOCK.findall(README.read_text("utf-8")), 1)}
BLOCKS |= {page.name: found.groups() for page in PAGES if (found := opening(page))}


def test_every_page_opens_with_a_command():
    assert [page.name for page in PAGES if not opening(page)] == []


def test_every_link_leads_to_a_file_and_a_heading():
    broken, reached = [], set()
    for page in (README, ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *PAGES):
        prose = re.sub(r"`[^`\n]*`", "code", BLOCK.sub("", page.read_text("utf-8")))
        for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", prose):
            target = (page.parent / name).resolve() if name else page
            reached.add(target)
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE) if anchor else []
            anchors = [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]
            if not target.exists() or anchor not in ("", *anchors):
                broken.append(f"{page.name}: {name}#{anchor}")
    assert not broken and reached >= set(ROOT.glob("docs/*"))


@pytest.fixture(scope="module")
def needs_hub():
    hub_translator("google-t5/t5-small")


@pytest.mark.docs
@pytest.mark.parametrize("name", BLOCKS)
def test_a_block_runs(name, tmp_path, request):
    kind, text = BLOCKS[name]
    if "google-t5" in text or ("--target-lang" in text and "select" not in text):
        request.getfixturevalue("needs_hub")
    for each in ("examples", "headdiv_fairseq", "recipes", "tests", "pyproject.toml"):
        if each != "headdiv_fairseq" or re.search("headdiv_fairseq/|pytest", text):  # --user-dir needs no folder
            (tmp_path / each).symlink_to(ROOT / each)
    if text.startswith("headdiv serve"):
        return check_server(text.split())
    lines = text.splitlines()
    script = lines[0].removeprefix("$ ") if kind == "console" else text
    done = run(*([sys.executable, "-c", text] if kind == "python" else ["bash", "-c", PRELUDE + script]), cwd=tmp_path)
    assert done.status == 0, done.err[-2000:]
    if kind == "console":  # a terminal groups the lines that a pipe gets one by one
        assert all(line.split("  ")[-1] in done.out for line in lines[1:])


def check_server(words):
    with subprocess.Popen([*words, "--port", "0"], env=ENVIRONMENT, stdout=-1, stderr=-2, text=True) as server:
        try:
            address = next(found[0] for line in server.stdout if (found := re.search(r"http://127.0.0.1:\d+", line)))
            with urlopen(f"{address}/health") as answer:
                assert answer.status == 200
        finally:
            server.terminate()
