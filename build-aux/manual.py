"""Writes the pages of the manual that come from the program's key tables.

usage: manual.py OHAOSIM FOLDER
"""

import json
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Entry = dict[str, Any]
Chapters = dict[str, list[Entry]]

ORIGIN = "Generated from the sources by `make manual`."
TITLES = {"section": "Sections", "preset": "Presets", "shape": "Shapes", "soft_mesh": "Soft meshes",
          "force": "Forces", "region": "Regions", "joint": "Joints", "material": "Materials",
          "integrator": "Integrators", "finding": "Findings", "quirk": "Quirks"}
FACTS = {"law": "Law", "order": "Order", "severity": "Severity", "fix": "Fix",
         "caught_by": "Caught by"}
OVERVIEW = ("A scene is one YAML or JSON mapping. Units are SI, angles are radians, quaternions "
            "are [w, x, y, z], and any number may be an expression. An unknown key is an error.")


def meaning(key: Entry) -> str:
    choices = f". Of: {', '.join(key['choices'])}" if "choices" in key else ""
    return f"{key['help']}{choices}"


def facts(topic: Entry) -> list[tuple[str, str]]:
    return [(label, str(topic[name])) for name, label in FACTS.items() if name in topic]


def common_keys(topics: list[Entry]) -> list[Entry]:
    """Those that every topic has alike, and that a chapter lists once."""
    return [key for key in topics[0].get("keys", [])
            if all(key in topic.get("keys", []) for topic in topics)]


def own_keys(topic: Entry, topics: list[Entry]) -> list[Entry]:
    common = common_keys(topics)
    return [key for key in topic.get("keys", []) if key not in common]


def markdown(text: str) -> str:
    return re.sub(r"([*|<\\]|(?<!\w)_)", r"\\\1", text)


def anchor(name: str, kind: str = "section") -> str:
    return TITLES[name].lower().replace(" ", "-") if name in TITLES and name != "material" \
        else f"{kind}-{name}"


def markdown_keys(keys: list[Entry]) -> Iterator[str]:
    if keys:
        yield from ["| Key | Unit | Default | Meaning |", "|---|---|---|---|"]
        for key in keys:
            name = f"`{key['name']}`"
            name = f"[{name}](#{anchor(key['see'])})" if "see" in key else name
            cells = (key.get("unit", ""), key["default"], meaning(key))
            yield f"| {name} | {' | '.join(map(markdown, cells))} |"
        yield ""


def markdown_list(topics: list[Entry]) -> Iterator[str]:
    labels = [label for label, _ in facts(topics[0])]
    yield f"| {' | '.join(['Name', 'Meaning', *labels])} |"
    yield "|---" * (len(labels) + 2) + "|"
    for topic in topics:
        known = dict(facts(topic))
        cells = [topic["summary"], *(known.get(label, "") for label in labels)]
        yield f"| `{topic['topic']}` | {' | '.join(map(markdown, cells))} |"
    yield ""


def markdown_chapter(kind: str, topics: list[Entry]) -> Iterator[str]:
    yield from [f"## {TITLES[kind]}", ""]
    if not any(topic.get("keys") for topic in topics):
        yield from markdown_list(topics)
        return
    if common_keys(topics):
        yield from ["Each of these takes:", "", *markdown_keys(common_keys(topics))]
    for topic in topics:
        yield from [f"### {kind} `{topic['topic']}`", "", markdown(topic["summary"]), ""]
        for label, fact in facts(topic):
            yield from [f"{label}: {markdown(fact)}", ""]
        yield from [f"Example: `{topic['example']}`", ""]
        yield from markdown_keys(own_keys(topic, topics))


def reference_page(chapters: Chapters) -> Iterator[str]:
    kinds = [kind for kind in chapters if kind != "finding"]
    yield from [f"<!-- {ORIGIN} -->", "# Scene reference", "", OVERVIEW,
                "[Scenes](scenes.md) has the expressions, repeats and measurements.", "",
                " · ".join(f"[{TITLES[kind]}](#{TITLES[kind].lower().replace(' ', '-')})"
                           for kind in kinds), ""]
    for kind in kinds:
        yield from markdown_chapter(kind, chapters[kind])


def findings_page(chapters: Chapters, present: str) -> Iterator[str]:
    """What stands above the mark is written by hand, and kept."""
    mark = f"<!-- {ORIGIN} -->"
    yield from [present.partition(mark)[0] + mark, "", *markdown_list(chapters["finding"])]


def roff(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-").replace("^", "\\(ha")


def roff_keys(keys: list[Entry]) -> Iterator[str]:
    for key in keys:
        unit = f" ({key['unit']})" if "unit" in key else ""
        default = "Required" if key["default"] == "required" else f"Default: {key['default']}"
        yield from [".TP", f".B {roff(key['name'])}", roff(f"{meaning(key)}{unit}. {default}.")]


def man_page(chapters: Chapters) -> Iterator[str]:
    yield from [f'.\\" {ORIGIN}', '.TH OHAOSIM\\-SCENE 5 "" "ohaosim" "File Formats"', ".ad l",
                ".nh", ".SH NAME", "ohaosim\\-scene \\- the scene files of ohaosim",
                ".SH DESCRIPTION", roff(OVERVIEW),
                "The manual's scenes.md has the expressions, repeats and measurements."]
    for kind, topics in chapters.items():
        yield f".SH {TITLES[kind].upper()}"
        if common_keys(topics):
            yield from ["Each of these takes:", *roff_keys(common_keys(topics))]
        for topic in topics:
            yield from [f".SS {roff(topic['topic'])}", roff(topic["summary"])]
            example = [("Example", topic["example"])] if topic.get("keys") else []
            for label, fact in facts(topic) + example:
                yield from [".PP", roff(f"{label}: {fact}")]
            yield from roff_keys(own_keys(topic, topics))
    yield from [".SH SEE ALSO", ".BR ohaosim (1)", ""]


def library_page(header: str) -> Iterator[str]:
    """Each declaration of the header, and then the comment that stands before it."""
    def prose(comment: str) -> Iterator[str]:
        for paragraph in re.sub(r"\n \*", "\n", comment).split("\n\n"):
            yield from [".PP", roff(" ".join(paragraph.split()))]

    summary, _, overview = header[len("/* libohaosim: "):header.index(" */")].partition("\n *\n * ")
    yield from [f'.\\" {ORIGIN}', '.TH OHAOSIM 3 "" "ohaosim" "Library Functions"', ".ad l", ".nh",
                ".SH NAME", f"ohaosim \\- {summary.rstrip('.')}", ".SH SYNOPSIS",
                ".B #include <ohaosim.h>", ".PP",
                roff("cc FILE $(pkg-config --cflags --libs ohaosim)"),
                ".SH DESCRIPTION", *prose(overview)]
    for block in header.split("#pragma")[1].strip().split("\n\n")[1:]:
        comment, code = re.findall(r"\A(?:/\* (.*?) \*/)?\n?(.*)\Z", block, re.DOTALL)[0]
        if comment.startswith("----"):
            yield f".SH {comment.strip('- ').upper()}"
            continue
        yield from [".PP", ".nf", ".ft B", *map(roff, code.splitlines()), ".ft R", ".fi"]
        if comment:
            yield from [".RS", *list(prose(comment))[1:], ".RE"]
    yield from [".SH SEE ALSO", ".BR ohaosim (1),", ".BR ohaosim\\-scene (5)", ""]


def pages(program: str, root: Path) -> dict[Path, str]:
    explained = subprocess.run([program, "explain", "--json"], stdout=subprocess.PIPE, check=True)
    chapters: Chapters = {}
    for topic in json.loads(explained.stdout)["topics"]:
        chapters.setdefault(topic["kind"], []).append(topic)
    findings = root / "docs/findings.md"
    lines = {root / "docs/reference.md": reference_page(chapters),
             findings: findings_page(chapters, findings.read_text(encoding="utf-8")),
             root / "man/ohaosim-scene.5": man_page(chapters),
             root / "man/ohaosim.3": library_page((root / "src/lib/ohaosim.h").read_text("utf-8"))}
    return {path: "\n".join(page) for path, page in lines.items()}


def main(program: str, root: str) -> None:
    for path, text in pages(program, Path(root)).items():
        path.write_text(text, encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
