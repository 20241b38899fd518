"""Sphinx's settings. The pages stay where Git has them, so that their links work in both places."""

import re
import sys
from pathlib import Path

here = Path(__file__).parent
root = here.parents[1]
sys.path[:0] = [str(here), str(root / "interfaces/python")]

project = "Inlay"
release = re.search(r'INLAY_VERSION "(.*)"', (root / "include/inlay/version.h").read_text())[1]
extensions = [
    "breathe",
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosectionlabel",
    "sphinx.ext.napoleon",
    "pages",
]

root_doc = "README"
include_patterns = ["*.md", "docs/**"]
exclude_patterns = ["build*", ".*"]
myst_heading_anchors = 4
autosectionlabel_prefix_document = True
highlight_language = "text"
default_role = "literal"

breathe_default_project = "inlay"
breathe_domain_by_extension = {"h": "c"}
breathe_order_parameters_first = True
autodoc_mock_imports = ["inlay._native", "inlay._version"]  # so nothing need be compiled
autodoc_member_order = "bysource"
autodoc_typehints = "none"
toc_object_entries_show_parents = "hide"

# Names in signatures that are not the manual's to describe.
nitpick_ignore_regex = [
    (r"c(pp)?:identifier", r"(u?int\d+_t|size_t|CUstream_st|cublasContext)"),
    (r"cpp:identifier", r"(inlay|inlay::(gpu|sched)|detail|detail::.*|Stream|std::.*)"),
    (r"py:exc", r".*Error"),
]

html_theme = "furo"
html_title = f"Inlay {release}"
html_show_copyright = False
html_show_sourcelink = False
