"""itslearning: `Tern, Odo (otern)/hw.ipynb`. It has no gradebook file of its own."""

import re
from dataclasses import replace

from .interface import Platform, Sender


class Itslearning(Platform):
    name = "itslearning"
    prefix = re.compile(
        r"(?P<prefix>(?P<name>.+[,_].+|.+(?= \(\S+@)) \((?P<id>(?!\d{1,2}\))[^\s()]+)\))$"
    )

    def sender(self, match: re.Match[str]) -> Sender:
        return replace(super().sender(match), name=match["name"].replace("_", ", "))
