"""List the names and libraries that a code base needs and Tensorlet lacks, without running it.
The exit status is 1 if any part would not run."""

import argparse
import json
import sys
from collections import defaultdict

from tensorlet.launcher import checking

EXAMPLE = "examples"

_TITLES = {
    "missing": "Names that Tensorlet lacks",
    "libraries": "Libraries that need a real TensorFlow",
    "unreadable": "Code that cannot be read",
    "guarded": "Lacking too, but behind a `try` or a test of the version",
    "pins": "Requirements to leave out",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", metavar="PATH", help="a folder, a Python file or a notebook")
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")


def run(options: argparse.Namespace) -> None:
    report = checking.check(options.path)
    if options.json:
        lists = {key: [x._asdict() for x in getattr(report, key)] for key in _TITLES}
        print(json.dumps({"ok": report.ok, "files": report.files, **lists}, indent=2))
    else:
        _print(report)
    sys.stdout.flush()
    if not report.ok:
        sys.exit(1)


def _print(report: checking.Report) -> None:
    for key, title in _TITLES.items():
        if findings := getattr(report, key):
            print(f"{title}:", *_lines(findings), "", sep="\n")
    failing = {x.file for x in (*report.missing, *report.libraries, *report.unreadable)}
    files = f"{report.files} file{'s' * (report.files != 1)}"
    print(f"{len(failing)} of {files} would not run." if failing else f"No obstacle in {files}.")


def _lines(findings: list[checking.Finding]) -> list[str]:
    places = defaultdict(list)
    for name, advice, file, cell, line in findings:
        place = file + (f", cell {cell}" if cell else "") + (f":{line}" if line else "")
        places[f"{name}: {advice}" if advice else name].append(f"    {place}")
    return [line for heading in sorted(places) for line in (f"  {heading}", *places[heading])]
