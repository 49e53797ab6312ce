"""Messages and summaries for a web page. They are shared with the commands, and some advise running one."""

import re

_ADVICE = (
    r"pigcrawl [a-z]|scrapy crawl|(?<![^\s`(])--[a-z]|[Tt]he same command|pip install|sudo |apt-get|PIGCRAWL_[A-Z]"
)
_ASIDE = re.compile(rf" \([^()]*(?:{_ADVICE})[^()]*\)")
_SENTENCE_END = re.compile(r"(?<=[.?]) (?=[A-Z`])")
_CLAUSE_START = re.compile(r"(?=[:;] |, (?:and|or) )")
_LEAD_IN = re.compile(r"\W*(?:to|for each|next)\b", re.I)


def without_commands(line: str) -> str:
    """The line with each sentence cut short before its advice for a terminal. It may come out empty."""
    if not re.search(_ADVICE, line):
        return line
    return " ".join(filter(None, map(_before_advice, _SENTENCE_END.split(_ASIDE.sub("", line)))))


def sentence(message: str) -> str:
    """An error's message as a sentence."""
    line = without_commands(message) or message
    return line[:1].upper() + line[1:] + "." * (not line.endswith((".", "?")))


def _before_advice(sentence: str) -> str:
    clauses = _CLAUSE_START.split(sentence)
    first = next((position for position, each in enumerate(clauses) if re.search(_ADVICE, each)), None)
    if first is None:
        return sentence
    del clauses[first:]
    while clauses and _LEAD_IN.match(clauses[-1]):
        clauses.pop()
    return "".join(clauses) + "." * bool(clauses and sentence.endswith("."))
