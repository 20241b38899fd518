"""Completes and checks the Python module's docstrings, as autodoc shows them."""

import inspect
import re

from rules import shared_parameters
from sphinx.ext.autodoc.mock import mock
from sphinx.ext.napoleon import GoogleDocstring
from sphinx.util import logging

LIKE_ANOTHER = re.compile(r"^The arguments.* are those of `(\w+)`\.$", re.M)

log = logging.getLogger(__name__)


def described_in(docstring: str) -> dict[str, str]:
    fields = str(GoogleDocstring(docstring))
    found = re.findall(r"^:param (\w+): (.*(?:\n +.+)*)", fields, re.M)
    return {name: " ".join(text.split()) for name, text in found}


def complete(app, what, name, target, options, lines) -> None:
    """It runs before Napoleon, and lists every parameter in order."""
    import inlay

    docstring = "\n".join(lines)
    if what in ("function", "method", "class", "property") and not docstring.strip():
        log.warning(f"{name} has no docstring")
    if what not in ("function", "method"):
        return
    known = shared_parameters("docs/reference/python.md")
    if other := LIKE_ANOTHER.search(docstring):
        known |= described_in(inspect.getdoc(getattr(inlay, other[1])))
    own = described_in(docstring)
    parameters = [p for p in inspect.signature(target).parameters if p != "self"]
    for parameter in set(own) - set(parameters):
        log.warning(f"{name} describes {parameter}, which it does not take")
    known |= own
    for parameter in set(parameters) - set(known):
        log.warning(f"{name} does not describe its parameter {parameter}")

    listed = "".join(f"    {p}: {known.get(p)}\n" for p in parameters)
    prose, *sections = re.split(r"^(?=(?:Args|Returns|Raises):$)", docstring, flags=re.M)
    prose = LIKE_ANOTHER.sub(lambda m: m[0].replace(f"`{m[1]}`", f":func:`~inlay.{m[1]}`"), prose)
    rest = "".join(section for section in sections if not section.startswith("Args:"))
    lines[:] = (prose + (f"\nArgs:\n{listed}\n" if listed else "") + rest).splitlines()


def markdown(config) -> str:
    with mock(config.autodoc_mock_imports):
        import inlay

    # Functions make the classes' objects, so no constructor is shown.
    members = "\n   :members:\n   :undoc-members:\n   :special-members: __len__"
    directives = [
        f".. autoclass:: inlay.{name}(){members}"
        if inspect.isclass(target)
        else f".. autofunction:: inlay.{name}"
        for name in sorted(inlay.__all__, key=str.lower)
        if callable(target := getattr(inlay, name)) and name != "__version__"
    ]
    return "```{eval-rst}\n" + "\n\n".join(directives) + "\n```"
