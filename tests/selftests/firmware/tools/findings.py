#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""Usage: findings.py REPORT OUTPUT SOURCE

Holds the JSON of "softrnic sanitize" against the "finds" comments of a test
program, whose KTAP output says which of its "wrong" cases have run.
"""

import json
import re
import sys
from pathlib import Path

# A mistake may bring these with it, at the same line. Where a doorbell carries
# the index, a child's makes the adapter read a WQE that nobody has written.
CONSEQUENCES = {"send_queue_overrun": "send_queue_full",
                "forked_post": "failed_request"}


def marks(source, output):
    function = None
    for number, line in enumerate(source.splitlines(), 1):
        if start := re.match(r"static .*?(\w+)\(", line):
            function = start[1]
        mark = re.search(r"/\* finds (\w+) \*/", line)
        if mark and re.search(rf"^ok \d+ wrong\.{function}\b[^#\n]*$", output,
                              re.M):
            yield mark[1], number


def main():
    report, output, source = map(Path, sys.argv[1:])
    wanted = set(marks(source.read_text(), output.read_text()))
    allowed = wanted | {(CONSEQUENCES.get(kind), line)
                        for kind, line in wanted}
    result = json.loads(report.read_text())
    named, problems = set(), []
    for finding in result["findings"]:
        places = {(finding["kind"], frame["line"])
                  for stack in finding["stacks"] for frame in stack["frames"]
                  if Path(frame["file"] or "").name == source.name}
        named |= places
        if not places & allowed:
            problems.append(f"unexpected {finding['kind']} at lines "
                            f"{sorted(line for _, line in places)}: "
                            f"{finding['text']}")
    problems += [f"no {kind} names line {line}"
                 for kind, line in sorted(wanted - named)]
    if not result["contexts"]:
        problems.append("nothing was checked")
    print(f"{len(result['findings'])} findings for {len(wanted)} lines")
    sys.exit("\n".join(problems) or None)


main()
