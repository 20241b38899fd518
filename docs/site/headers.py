"""Has Doxygen read the public headers, and completes and checks its XML for Breathe to show."""

import copy
import re
import subprocess
from pathlib import Path
from xml.etree import ElementTree as xml
from xml.sax.saxutils import escape

from rules import ROOT, shared_parameters
from sphinx.util import logging

RULES = "docs/reference/rules"
SECTION = re.compile(r"/[/*] ---- (.*) ----")
SUPERSCRIPTS = {"^T": "ᵀ", "^H": "ᴴ", "2^31": "2³¹"}
RESULTS = ("info", "result", "rank", "rcond", "norm")
"""The parameters in which a C function gives what its namesake returns."""

log = logging.getLogger(__name__)


def text_of(element) -> str:
    return "" if element is None else "".join(element.itertext()).strip()


def name_of(entity) -> str:
    return entity.findtext("compoundname") or entity.findtext("name")


def place_of(entity) -> tuple[str, int]:
    location = entity.find("location")
    return location.get("file"), int(location.get("line"))


def complain(entity, problem: str) -> None:
    log.warning(f"{name_of(entity)} {problem}", location="{}:{}".format(*place_of(entity)))


def paragraph(markdown: str):
    """Code, and links to the headings of the rules."""

    def link(match) -> str:
        heading = match[2].replace("-", " ")
        return f'<ref refid="{RULES}:{heading}" kindref="member">{match[1]}</ref>'

    text = re.sub(r"`(.*?)`", r"<computeroutput>\1</computeroutput>", escape(markdown))
    return xml.fromstring("<para>{}</para>".format(re.sub(r"\[(.*?)\]\(#(.*?)\)", link, text)))


def as_parameter(result, name: str):
    """Under the name info, "`info` is 0" reads "Gets 0"."""
    if result is None or not text_of(result).startswith(f"{name} is "):
        return result
    result = copy.deepcopy(result)
    result.text = "Gets" + result[0].tail.removeprefix(" is")
    del result[0]
    return result


class Function:
    """A function's comment, taken apart."""

    def __init__(self, element) -> None:
        self.element, self.name = element, name_of(element)
        self.details = element.find("detaileddescription")
        self.names = [name.text for name in element.findall("param/declname")]
        self.parameters = {}
        for item in self.take("parameterlist[@kind='param']", "parameteritem"):
            for name in item.iter("parametername"):
                self.parameters[name.text] = item.find("parameterdescription/para")
        self.result = next(iter(self.take("simplesect[@kind='return']", "para")), None)
        self.failures = self.take("parameterlist[@kind='exception']", "parameteritem")
        self.takes_batches = "Batch" in element.findtext("argsstring")

    def take(self, path: str, part: str) -> list:
        taken = []
        for para in self.details:
            for found in para.findall(path):
                para.remove(found)
                taken += found.findall(part)
        return taken

    def inherit(self, namesake: "Function") -> None:
        """What a C function's own comment leaves out is as in C++."""
        results = {name: as_parameter(namesake.result, name) for name in RESULTS}
        self.parameters = results | namesake.parameters | self.parameters
        self.details.extend(copy.deepcopy(list(namesake.details)))
        link = xml.SubElement(xml.SubElement(self.details, "para"), "ref", kindref="member")
        link.set("refid", namesake.element.get("id"))
        link.text, link.tail = f"inlay::{namesake.name}", " is the same in C++."

    def repeat(self, single: "Function") -> None:
        """What a batched routine's own comment leaves out is as for one matrix."""
        for name, text in single.parameters.items():
            each = copy.deepcopy(text)
            each.text = f"For each item: {each.text or ''}"
            self.parameters.setdefault(name, each)
        if "BatchStatus" in text_of(self.element.find("type")):
            self.result = paragraph("How many items failed, and the first of them.")

    def complete(self, shared: dict[str, str]) -> None:
        """Puts it together again, with the parameters in order, and with the shared ones."""
        in_prose = {
            code.text
            for part in ("briefdescription", "detaileddescription")
            for code in self.element.find(part).iter("computeroutput")
        }
        items = []
        for name in self.names:
            text = self.parameters.get(name)
            if text is None and name in shared:
                text = paragraph(shared[name])
            if text is None:
                if name not in in_prose:
                    complain(self.element, f"does not describe its parameter {name}")
            elif items and text_of(items[-1][1]) == text_of(text):
                items[-1][0].append(name)
            else:
                items.append(([name], text))
        listed = [item_of(",".join(names), text) for names, text in items]

        if text_of(self.element.find("type")) == "inlay_status" and self.result is None:
            self.result = paragraph("`INLAY_OK`, or [an error](#errors).")
        elif "runtime" in self.names and not self.failures and not self.name.startswith("inlay_"):
            self.failures = [item_of("Error", paragraph("By [the rules](#errors) of all calls."))]

        last = xml.SubElement(self.details, "para")
        for kind, entries in (("param", listed), ("exception", self.failures)):
            if entries:
                xml.SubElement(last, "parameterlist", kind=kind).extend(entries)
        if self.result is not None:
            xml.SubElement(last, "simplesect", kind="return").append(copy.deepcopy(self.result))


def item_of(name: str, text):
    item = xml.Element("parameteritem")
    xml.SubElement(xml.SubElement(item, "parameternamelist"), "parametername").text = name
    xml.SubElement(item, "parameterdescription").append(copy.deepcopy(text))
    return item


def namesake_of(function: Function, routines: list[Function], batched: bool) -> Function | None:
    """Of C++'s overloads, the one whose parameters are most alike."""
    name = re.sub(r"^inlay_|_(async|batched|broadcast)$", "", function.name)
    return min(
        (other for other in routines if other.name == name and other.takes_batches == batched),
        key=lambda other: len(set(other.names) ^ set(function.names)),
        default=None,
    )


def is_described(entity) -> bool:
    return any(text_of(entity.find(part)) for part in ("briefdescription", "detaileddescription"))


def is_shown(member) -> bool:
    """Friends, defaulted functions and destructors need no comment, and are then left out."""
    plain = member.get("kind") == "friend" or "=default" in text_of(member.find("argsstring"))
    plain = plain or name_of(member).startswith("~")
    return member.get("prot") == "public" and (is_described(member) or not plain)


class Headers:
    def __init__(self, directory: Path) -> None:
        settings = (ROOT / "docs/site/Doxyfile").read_text() + f'OUTPUT_DIRECTORY = "{directory}"'
        subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=ROOT, check=True)
        self.xml = directory / "xml"
        self.entities = []
        """What stands at the top level of a header, with its name in full."""

        trees = {path: xml.parse(path) for path in self.xml.glob("*.xml")}
        functions, routines = [], []
        for compound in (c for tree in trees.values() for c in tree.findall("compounddef")):
            kind = compound.get("kind")
            if kind in ("class", "struct", "concept"):
                self.entities.append((compound, name_of(compound)))
            for section in compound.findall("sectiondef"):
                section[:] = filter(is_shown, section.findall("memberdef"))
            for member in compound.iter("memberdef"):
                if kind in ("namespace", "file"):
                    scope = f"{name_of(compound)}::" if kind == "namespace" else ""
                    self.entities.append((member, scope + name_of(member)))
                elif not is_described(member):
                    complain(member, "has no comment")
                if member.get("kind") == "function":
                    functions.append(Function(member))
                    routines += functions[-1:] if name_of(compound) == "inlay" else []
        for entity, _ in self.entities:
            if not is_described(entity):
                complain(entity, "has no comment")
        self.entities.sort(key=lambda pair: place_of(pair[0]))

        for function in (f for f in routines if f.takes_batches and "runtime" in f.names):
            if single := namesake_of(function, routines, batched=False):
                function.repeat(single)
        for function in (f for f in functions if f.name.startswith("inlay_")):
            namesake = namesake_of(function, routines, function.name.endswith("_batched"))
            if namesake and "runtime" in function.names:
                function.inherit(namesake)
        shared = shared_parameters(f"{RULES}.md")
        for function in functions:
            function.complete(shared)

        for path, tree in trees.items():
            for include in tree.iter("includes"):  # a header has no page to link to
                include.attrib.pop("refid", None)
            text = xml.tostring(tree.getroot(), "unicode")
            for plain, raised in SUPERSCRIPTS.items():
                text = text.replace(plain, raised)
            path.write_text(text)

    def markdown(self, header: str) -> str:
        """All of a header in its own order, under the headings that its comments give."""
        file = f"include/inlay/{header}"
        lines = (ROOT / file).read_text().splitlines()
        parts = [(n, f"## {m[1]}") for n, line in enumerate(lines) if (m := SECTION.match(line))]
        names = [name for _, name in self.entities]
        for entity, name in self.entities:
            if place_of(entity)[0] == file:
                kind = entity.get("kind")
                overload = entity.findtext("argsstring") if names.count(name) > 1 else ""
                options = ":members:\n" if kind in ("class", "struct") else ""
                directive = f"```{{doxygen{kind}}} {name}{overload}\n{options}```"
                parts.append((place_of(entity)[1], directive))
        return "\n\n".join(text for _, text in sorted(parts))

    def files(self) -> set[str]:
        return {Path(place_of(entity)[0]).name for entity, _ in self.entities}
