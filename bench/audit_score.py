"""Audits each recording of a folder, and lists the misses and the false alarms."""

from __future__ import annotations

import argparse
import json
import re
import shlex
import subprocess
from pathlib import Path


def read_index(folder: Path) -> dict[str, dict[str, str]]:
    index: dict[str, dict[str, str]] = json.loads((folder / "_index.yaml").read_text())
    return index


def score(program: Path, folder: Path, pattern: str = "") -> None:
    faults, named, sound, alarms = 0, 0, 0, 0
    for name, entry in read_index(folder).items():
        if not re.search(pattern, name):
            continue
        run = subprocess.run(
            [program.absolute(), "audit", f"{name}.yaml", f"{name}.csv", "--json", "--fail-on",
             "warning", *shlex.split(entry["options"])], cwd=folder, capture_output=True, text=True)
        findings = json.loads(run.stdout or "{}").get("findings", [])
        raised = {finding["code"] for finding in findings if finding["severity"] != "note"}
        got = ", ".join(sorted(raised)) or run.stderr.strip() or "nothing"
        if entry["finding"]:
            wanted = {entry["finding"], *entry["also"].split()}
            faults += 1
            named += bool(raised & wanted)
            if not raised & wanted:
                print(f"miss   {name}: {got}, for {entry['finding']} ({entry['log']})")
            elif raised - wanted:
                print(f"extra  {name}: {got} ({entry['log']})")
        else:
            sound += 1
            if run.returncode:
                alarms += 1
                print(f"alarm  {name}: {got} ({entry['log']})")
    print(f"{named} of {faults} faults named rightly ({named / max(faults, 1):.0%}); "
          f"{alarms} false alarms on {sound} sound recordings")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="as audit_trials.py --keep writes it")
    parser.add_argument("program", type=Path)
    parser.add_argument("pattern", nargs="?", default="", help="of the names to take")
    arguments = parser.parse_args()
    score(arguments.program, arguments.folder, arguments.pattern)
