"""A Sphinx extension that adds to the pages what plain Markdown cannot say.

`<!-- reference: NAME -->` becomes the reference of a public header, or of the Python module. The
README's tables of pages become the site's contents.
"""

import re
from pathlib import Path

import docstrings
from headers import Headers
from rules import ROOT
from sphinx.domains.c import CDomain
from sphinx.domains.cpp import CPPDomain
from sphinx.util import logging

MARK = re.compile(r"^<!-- reference: (\S+) -->$", re.M)

log = logging.getLogger(__name__)


def contents(readme: str) -> str:
    trees = ""
    for caption, rows in re.findall(r"^\| (.*) \| Covers \|\n((?:\|.*\n)+)", readme, re.M):
        pages = re.findall(r"^\| \[(.*?)\]\((.*?)\.md\)", rows, re.M)
        entries = "".join(f"{title} <{page}>\n" for title, page in pages)
        trees += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}```\n"
    return trees


def read_headers(app) -> None:
    app.headers = Headers(Path(app.doctreedir))
    app.config.breathe_projects["inlay"] = str(app.headers.xml)
    shown = {n for page in ROOT.glob("docs/reference/*.md") for n in MARK.findall(page.read_text())}
    for header in app.headers.files() - shown:
        log.warning(f"no page of docs/reference shows {header}")


def expand(app, page: str, source: list[str]) -> None:
    def reference(mark) -> str:
        if mark[1] == "inlay":
            return docstrings.markdown(app.config)
        return app.headers.markdown(mark[1])

    source[0] = MARK.sub(reference, source[0])
    if page == app.config.root_doc:
        source[0] += contents(source[0])


def without_parameters(domain: type) -> type:
    """A search for gesv would otherwise list each of its parameters too."""

    class Searched(domain):
        def get_objects(self):
            return (found for found in super().get_objects() if not found[2].endswith("Param"))

    return Searched


def setup(app) -> None:
    for domain in (CDomain, CPPDomain):
        app.add_domain(without_parameters(domain), override=True)
    app.connect("builder-inited", read_headers)
    app.connect("source-read", expand)
    app.connect("autodoc-process-docstring", docstrings.complete, priority=400)
