"""Users' comments, which stay with the form that they are about when a library is saved again."""

import re
import unicodedata

_LINE_END = re.compile(r"\r\n?|\n")
_PARENTHESIS = re.compile(r"[()]")


def gather_comments(text: str) -> list[str]:
    """Return the comment of each top-level form of balanced text, and then what follows the last.

    A form's comment is all that is said above it, within it, and on the line where it ends.
    """
    groups: list[list[str]] = [[]]
    depth = 0
    for line in _LINE_END.split(unicodedata.normalize("NFC", text)):  # As the parser sees it.
        code, marked, remark = line.partition(";")
        group = groups[-1]
        for parenthesis in _PARENTHESIS.findall(code):
            group = groups[-1]
            depth += 1 if parenthesis == "(" else -1
            if not depth:
                groups.append([])
        if marked:
            group.append(remark.removeprefix(" "))
    return ["\n".join(group) for group in groups]


def format_comment(comment: str) -> str:
    """Return the lines that go above a form."""
    lines = _LINE_END.split(comment) if comment else []
    return "".join(f";{line}\n" if line[:1] in ("", ";") else f"; {line}\n" for line in lines)


def join_comments(*comments: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, comments)))
