"""The parameters that many functions share. A table in the manual describes each once."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]


def shared_parameters(page: str) -> dict[str, str]:
    """The Markdown for each name in the table under the page's "Shared parameters"."""
    section = (ROOT / page).read_text().split("## Shared parameters\n")[1].split("\n#")[0]
    return {
        name: text
        for names, text in re.findall(r"^\| (`.*?) \| (.*) \|$", section, re.M)
        for name in re.findall(r"`(\w+)`", names)
    }
