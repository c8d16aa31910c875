import inspect
import re

from support.labs import REPOSITORY

import fixedin

PAGES = [*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md"), REPOSITORY / "corpus/README.md"]


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_every_link_leads_somewhere():
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            assert target.exists(), (page, path)
            assert not anchor or anchor in anchors(target), (page, path, anchor)


def test_the_api_page_lists_each_functions_arguments():
    page = (REPOSITORY / "docs/api.md").read_text()
    functions = [name for name in fixedin.__all__ if name.islower() and "__" not in name]
    assert len(functions) >= 10
    for name in functions:
        (listed,) = re.findall(rf"(?m)^{name}\(([^)]*)\)", page)
        arguments = set(inspect.signature(getattr(fixedin, name)).parameters)
        assert set(re.findall(r"\w+", listed)) - {"None"} == arguments, name
        assert not [one for one in arguments if f"| `{one}` |" not in page], name


def test_the_readme_lists_every_page():
    readme = (REPOSITORY / "README.md").read_text()
    assert not [page for page in REPOSITORY.glob("docs/*.md") if f"docs/{page.name}" not in readme]
