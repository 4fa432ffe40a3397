"""Putting drawn numbers into Markdown and TeX."""

import re
from collections.abc import Iterable, Sequence

NAMES = "ABCDE"
"""Of states 0, 1, 2 and so on."""


def tidy(text: str) -> str:
    """Remove the source's indentation. In formulas, stack 3/4, and bracket -2 after a sign."""
    text = re.sub(r"(?m)^ +", "", text).strip()
    return re.sub(r"\$\$.+?\$\$|\$.+?\$", lambda found: _formula(found[0]), text, flags=re.DOTALL)


def _formula(tex: str) -> str:
    tex = re.sub(r"([-+]|\\cdot) (-\d+(?:/\d+)?)", r"\1 (\2)", tex)
    return re.sub(r"(\d+)/(\d+)", r"\\tfrac{\1}{\2}", tex)


def listed(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def added(items: Iterable[object]) -> str:
    return " + ".join(map(str, items))


def products(*factors: Iterable[object]) -> str:
    """Write out a sum of products, such as a dot product."""
    return added(r" \cdot ".join(map(str, term)) for term in zip(*factors))


def bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def table(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    """Return a table whose cells are formulas, except for those that are strings."""

    def line(cells: Sequence[object]) -> str:
        texts = (cell if isinstance(cell, str) else f"${cell}$" for cell in cells)
        return f"| {' | '.join(texts)} |"

    return "\n".join([line(header), line(["---"] * len(header)), *map(line, rows)])


def estimates(v: Sequence[object]) -> str:
    return listed(f"$V({name}) = {value}$" for name, value in zip(NAMES, v))


def path(states: Sequence[int], rewards: Sequence[object]) -> str:
    """Draw an episode with its rewards on the arrows. With no state after the last, it ends."""
    names = [*(NAMES[state] for state in states), r"\text{end}"]
    steps = (rf"\xrightarrow{{\;{reward}\;}} {name}" for reward, name in zip(rewards, names[1:]))
    return f"${names[0]} {' '.join(steps)}$"
