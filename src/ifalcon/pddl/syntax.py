"""S-expressions: text to nested forms that know where they stand.

Words are lower-case strings. Lines are counted only when an error asks for one.
"""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from ifalcon.errors import InputError, Position, did_you_mean
from ifalcon.pddl.balance import imbalance

MAX_DEPTH = 60
"""Conditions compile to nested Python expressions, which have a limit of their own."""

type Node = "Form | str"

_WORD = re.compile(r"[^\s()]+")
_DASHES = "\u2010\u2011\u2012\u2013\u2014\u2212"  # What word processors and PDFs make of "-".


class Source(NamedTuple):
    name: str
    text: str  # In lower case and without comments, but with every line.

    def position(self, ordinal: int, word: str = "") -> Position:
        """Locate the `ordinal`-th opening parenthesis, or the first `word` that follows it."""
        offset = next(islice(re.finditer(r"^|\(", self.text), ordinal, None)).start()
        if word:
            following = _WORD.finditer(self.text, offset)
            offset = next((each.start() for each in following if each[0] == word), offset)
        return Position(self.name, self.text.count("\n", 0, offset) + 1)


class Form(list[Node]):
    """The words and forms between a pair of parentheses."""

    __slots__ = ("ordinal", "source")
    source: Source
    ordinal: int  # Which opening parenthesis of the source this is; 0 for the whole text.

    def __str__(self) -> str:
        return f"({' '.join(map(str, self))})"

    @property
    def head(self) -> str:
        """The first item if it is a word, or else the empty string."""
        return self[0] if self and isinstance(self[0], str) else ""

    @property
    def position(self) -> Position:
        return self.source.position(self.ordinal)

    def error(self, cause: str, hint: str = "", at: Node = "") -> InputError:
        """Return an error that points at this form, or at the item `at` within it."""
        if isinstance(at, Form):
            return InputError(cause, at.position, hint)
        return InputError(cause, self.source.position(self.ordinal, at), hint)

    def expected(self, what: str, got: Node, hint: str = "") -> InputError:
        return self.error(f"expected {what}, got {quote(got)}", hint, at=got)

    def form(self, item: Node, what: str) -> Form:
        """Return one of this form's items, which must be in parentheses."""
        if isinstance(item, str):
            raise self.expected(what, item, "check the parentheses here and just before")
        return item

    def name(self, item: Node, what: str) -> str:
        """Return one of this form's items, which must be a name."""
        if not isinstance(item, str) or item[0] in "?:-":
            raise self.expected(what, item)
        if item[0] in _DASHES:
            raise self.expected(what, item, "retype this dash as a plain '-'")
        if "," in item:
            raise self.expected(what, item, "separate names with spaces, not commas")
        # Bytes that are not UTF-8 all become U+FFFD, which would make different names one.
        if "\ufffd" in item or not item.isprintable():
            raise self.expected(what, item, "retype it, and save the file as UTF-8")
        return item

    def holding(self, word: str) -> Form:
        """Return `(word)`, located at this form."""
        form = Form([word])
        form.source, form.ordinal = self.source, self.ordinal
        return form

    def options(self, start: int, keys: Collection[str]) -> dict[str, Node]:
        """Return the `:key value` pairs that make up this form from item `start` on."""
        found: dict[str, Node] = {}
        for index in range(start, len(self), 2):
            key = self[index]
            if not isinstance(key, str):
                hint = "check the parentheses before this, and join several parts with (and ...)"
                raise self.expected(f"one of {', '.join(keys)}", key, hint)
            if key not in keys:
                raise self.expected(f"one of {', '.join(keys)}", key, did_you_mean(key, keys))
            if key in found:
                raise self.error(f"{key} is given twice", "keep one, or join the two", at=key)
            if index + 1 == len(self):
                raise self.error(f"nothing follows {key}", "add its value or remove it", at=key)
            found[key] = self[index + 1]
        return found


def quote(node: Node) -> str:
    """Return a user's text, cut short and made harmless for a message."""
    text = str(node)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def words(node: Node) -> Iterator[str]:
    """Yield every word within a node."""
    if isinstance(node, str):
        yield node
    else:
        for item in node:
            yield from words(item)


def clean(text: str) -> str:
    """Return text in lower case, without comments, and with a space before each variable."""
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    text = unicodedata.normalize("NFC", text.lower())  # An accent has two spellings.
    return re.sub(";.*", "", text).replace("?", " ?")


def parse(text: str, source: str) -> Form:
    """Return one form that holds the text's top-level items.

    An `and` directly within an `and` is merged with it, and so is an `or` within an `or`.
    """
    origin = Source(source, clean(text))
    root = parent = Form()
    root.source, root.ordinal = origin, 0
    enclosing: list[tuple[Form, int]] = []
    depth = 0
    # Splitting at "(" leaves one turn of this loop for each form, and its words to `str.split`.
    for ordinal, chunk in enumerate(_chunks(origin.text)):
        inside, closed, after = chunk.partition(")")
        if ordinal:
            form = Form(inside.split())
            form.source, form.ordinal = origin, ordinal
            if closed:
                parent.append(form)
                if not after or after.isspace():
                    continue
            else:
                enclosing.append((parent, depth))
                if form.head in ("and", "or") and form.head == parent.head and depth:
                    parent += form[1:]
                    continue
                parent.append(form)
                parent, depth = form, depth + 1
                if depth >= MAX_DEPTH:
                    cause = f"parentheses are nested more than {MAX_DEPTH} deep"
                    raise form.error(cause, "look for missing ')', or flatten the formula")
                continue
        else:
            after = chunk
        first, *others = after.split(")", len(enclosing) + 1)
        parent += first.split()
        for rest in others:
            if not enclosing:
                raise imbalance(origin.text, source)
            parent, depth = enclosing.pop()
            parent += rest.split()
    if enclosing:
        raise imbalance(origin.text, source)
    return root


def _chunks(text: str) -> Iterator[str]:
    """Split text at each "(", a megabyte at a time, so that bad text is refused early."""
    start = 0
    while (end := text.find("(", start + 2**20)) >= 0:
        yield from text[start:end].split("(")
        start = end + 1
    yield from text[start:].split("(")


def only(items: Sequence[Node], within: Form, what: str) -> Form:
    """Return the single form among `items`."""
    if not items:
        raise within.error(f"expected {what}, got nothing")
    if isinstance(form := items[0], str):
        raise within.expected(what, form, "add parentheses, or start a comment with ';'")
    if len(items) > 1:
        raise within.expected(f"nothing after {what}", items[1], "check the parentheses before it")
    return form
