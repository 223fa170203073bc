"""Finds the likely place of a missing or surplus parenthesis.

A reader notices either one far too late, often at the end of the file. Keywords show it sooner,
since each belongs at a known depth, and indentation narrows it down.
"""

import re
from typing import NamedTuple

from ifalcon.errors import InputError, Position

# A form's start with its first word, its end, a keyword, or a new line with its indentation.
_TOKEN = re.compile(r"\([ \t]*([^\s()]*)|\)|(?<![^\s)]):[^\s()]+|\n[ \t]*")
_OFTEN_UNINDENTED = ("define", "and", "or")
_COMPOUND = ("not", "imply", "exists", "forall", "when", "assign", "increase", "decrease")


class _Open(NamedTuple):
    head: str
    line: int
    indent: int

    def looks_closed(self, line: int, indent: int) -> bool:
        """Return whether a form that starts on such a line seems to be outside this one."""
        if line == self.line or self.head in _OFTEN_UNINDENTED or self.head.startswith(":"):
            return False
        is_atom = self.head[:1].isalpha() and self.head not in _COMPOUND
        return is_atom or indent <= self.indent

    def __str__(self) -> str:
        return repr(f"({self.head[:40]}")


def imbalance(text: str, source: str) -> InputError:
    """Return the error for comment-free text whose parentheses do not pair up."""
    missing = text.count("(") > text.count(")")
    return _unclosed(text, source) if missing else _surplus(text, source)


def _unclosed(text: str, source: str) -> InputError:
    stack: list[_Open] = []
    suspect: _Open | None = None
    line, indent, limit = 1, 0, "the end of the file"
    for token in _TOKEN.finditer(text):
        word, head = token[0], token[1]
        inner = stack[-1].head if stack else "define"
        if word[0] == "\n":
            line, indent = line + 1, len(word[1:].expandtabs())
        elif word == ")":
            del stack[-1:]
        elif (head or word)[0] == ":":
            in_place = inner == "define" if head else inner.startswith(":")
            if not in_place:
                limit = f"{(head or word)[:40]!r} on line {line}"
                break
            suspect = None
        elif stack and not suspect and stack[-1].looks_closed(line, indent):
            suspect = stack[-1]
        if head is not None:
            stack.append(_Open(head, line, indent))
    if not stack:
        return _surplus(text, source)
    culprit = suspect or stack[-1]
    hint = f"add a ')' between there and {limit}"
    return InputError(f"{culprit} is never closed", Position(source, culprit.line), hint)


def _surplus(text: str, source: str) -> InputError:
    stack: list[_Open] = []
    closed: _Open | None = None  # The form that has just ended.
    line = closed_on = 1
    for token in _TOKEN.finditer(text):
        word, head = token[0], token[1]
        if word[0] == "\n":
            line += 1
        elif word == ")":
            if not stack:
                break
            closed, closed_on = stack.pop(), line
        else:
            # Only a section can follow a section, and nothing can follow a definition.
            is_section = bool(head) and head[0] == ":"
            if closed and (closed.head == "define" or (closed.head[:1] == ":" and not is_section)):
                hint = "remove a ')' on this line or shortly before it"
                return InputError(f"{closed} ends too early", Position(source, closed_on), hint)
            closed = None
            if head is not None:
                stack.append(_Open(head, line, 0))
    hint = "remove it, or add the '(' that it should close"
    return InputError("this ')' closes nothing", Position(source, line), hint)
