# SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB
"""show why completions failed, verbs were refused and packets dropped"""

import argparse
import errno
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from .. import Error, adapter, output

EXAMPLES = """\
  sudo softrnic log sim0
  sudo softrnic log sim0 --follow
  sudo softrnic log sim0 --json | jq -r .reason | sort | uniq -c
"""

EVENT = re.compile(r"^(\d+) \[(\d+\.\d+)\] (\w+): (.*)$", re.MULTILINE)
# The kernel has no blocking read.
POLL_SECONDS = 0.2


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="an adapter")
    parser.add_argument("-f", "--follow", action="store_true",
                        help="go on printing until the adapter is removed")
    parser.add_argument("-v", "--verbose", action="store_true",
                        help="also show the features that libraries probed")


def _snapshots(path: Path, follow: bool) -> Iterator[str]:
    # One open file, which cannot turn into that of a successor.
    with path.open("rb", buffering=0) as file:
        while True:
            try:
                file.seek(0)
                yield os.fsdecode(file.readall())
            except OSError as error:
                if error.errno != errno.EIO:
                    raise
                raise Error(f"{path.parent.name} was removed") from None
            if not follow:
                return
            time.sleep(POLL_SECONDS)


def run(given: argparse.Namespace) -> None:
    last = 0
    file = "verbose_log" if given.verbose else "log"
    for text in _snapshots(adapter.debug_file(given.name, file), given.follow):
        events = [event for event in EVENT.finditer(text)
                  if int(event[1]) > last]
        if not events:
            continue
        if lost := int(events[-1][1]) - last - len(events):
            output.warn(f"{lost} events have been overwritten")
        last = int(events[-1][1])
        for event in events:
            output.show(given.json,
                        {"sequence": int(event[1]), "time": float(event[2]),
                         "reason": event[3], "text": event[4]}, [event[0]])
