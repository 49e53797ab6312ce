"""Writing to the terminal, without the control characters by which crawled text could give it commands."""

import json
import re
import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def harmless(text: str) -> str:
    return _CONTROLS.sub("", text)


def say(*lines: str) -> None:
    encoding = sys.stdout.encoding
    for line in lines:
        print(harmless(line).encode(encoding, "replace").decode(encoding), flush=True)


def aligned(rows: Sequence[Sequence[str]], right: Container[int] = ()) -> list[str]:
    """The lines of a table. The columns numbered in `right` are aligned to the right."""
    pads = [f"{'>' if n in right else '<'}{max(map(len, cells))}" for n, cells in enumerate(zip(*rows, strict=True))]
    return ["  ".join(map(format, row, pads)).rstrip() for row in rows]


def complain(message: str) -> None:
    print(f"pigcrawl: {harmless(message)}", file=sys.stderr)


def confirmed(question: str) -> bool:
    print(f"{question} [y/N] ", end="", flush=True)
    if not (answer := sys.stdin.readline()):
        print()
    return answer.strip().lower() in ("y", "yes")


def json_lines(rows: Iterable[Mapping[str, Any]]) -> None:
    for row in rows:
        line = _CONTROLS.sub(lambda control: f"\\u{ord(control[0]):04x}", json.dumps(row, ensure_ascii=False))
        sys.stdout.buffer.write(line.encode(errors="replace") + b"\n")
