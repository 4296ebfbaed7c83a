"""The manual's commands and code work, and its links lead somewhere."""

import re
import subprocess
import sys

import pytest
from commands import manual

# The tutorials are followed once, by the tests of their conclusions.
FOLLOWED = [page for page in manual.PAGES if manual.blocks(page) and page.name != "tutorials.md"]


def name_of(page):
    return str(page.relative_to(manual.ROOT))


@pytest.fixture
def reader(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return manual.Reader(command)


@pytest.mark.parametrize("page", FOLLOWED, ids=name_of)
def test_a_page_can_be_followed(reader, page):
    reader.follow(page)


@pytest.mark.parametrize(
    "text",
    [
        "```sh\ntensorlet simulate nothing\n```",
        "```sh\nmake\n```",
        "```console\n$ tensorlet simulate or\nother words\n```",
        "```python\nprint(1)\n```\n\n```output\n2\n```",
        "```\ntensorlet simulate or\n```",
    ],
)
def test_a_wrong_page_fails(reader, tmp_path, text):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError):
        reader.follow(tmp_path / "page.md")


def test_the_example_in_each_help_works(reader, command, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    status, _, overview = command.attempt("")
    assert status == 2
    names = set(re.findall(r"^    (\w+)  ", overview, re.M))
    assert len(names) == 11
    # The others read the model that `train` saves.
    for name in sorted(names, key=lambda name: (name != "train", name)):
        reader.enter(command(f"{name} --help").partition("\nexample: ")[2].strip())


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", manual.PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme, *others = manual.PAGES
    text = readme.read_text(encoding="utf-8")
    assert [page for page in others if f"({name_of(page)})" not in text] == []


def test_the_list_of_names_is_current():
    """In a process of its own, since a module's names depend on what has been imported."""
    code = "import supported as s; assert s.page() == s.PAGE.read_text(), 'Run tools/supported.py'"
    subprocess.run([sys.executable, "-c", code], cwd=manual.ROOT / "tools", check=True)
