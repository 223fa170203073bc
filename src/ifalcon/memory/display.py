"""A recall's explanation, as text and as HTML."""

import math
from collections.abc import Mapping

from ifalcon import display
from ifalcon.memory.answers import COVERAGE, Evidence, Recall, Status

TRACES_SHOWN = 8
DIFFERENCES_SHOWN = 3
HEADINGS = ("trace", "layer", "weight", "action", "proposes", "differs most in (trace, probe)")


def brief(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"
    if isinstance(value, Mapping):
        return ", ".join(f"{name}={brief(part)}" for name, part in value.items())
    return "missing" if value is None else str(value)


def headline(recall: Recall) -> str:
    if recall.status is Status.NO_ANSWER:
        return "no answer: there is no trace to draw on"
    if recall.status is Status.REFLEX:
        return f"{brief(recall.guess)}, by an inherited rule"
    notes = [f"confidence {recall.confidence:.2f}"]
    if (bounds := recall.interval()) and math.isfinite(bounds[1]):
        notes.append(f"{COVERAGE:.0%} interval {brief(bounds[0])} to {brief(bounds[1])}")
    if recall.unexpected:
        notes.append("unexpected state")
    lead = "abstains; would guess " if recall.status is Status.ABSTAINED else ""
    return f"{lead}{brief(recall.guess)} ({', '.join(notes)})"


def main_differences(recall: Recall, evidence: Evidence) -> str:
    names = sorted(evidence.differences, key=lambda name: -abs(evidence.differences[name]))
    return ", ".join(
        f"{name} ({brief(evidence.trace.state.get(name))}, {brief(recall.probe.get(name))})"
        for name in names[:DIFFERENCES_SHOWN]
    )


def rows(recall: Recall, count: int) -> list[tuple[str, ...]]:
    return [
        (
            str(evidence.trace.id),
            evidence.trace.layer.value,
            f"{evidence.weight:.1%}",
            brief(evidence.trace.action),
            brief(evidence.proposal),
            main_differences(recall, evidence),
        )
        for evidence in recall.evidence[:count]
    ]


def remainder(recall: Recall, count: int) -> str:
    rest = recall.evidence[count:]
    return f"{len(rest)} more traces weigh {sum(e.weight for e in rest):.1%}" if rest else ""


def as_text(recall: Recall, count: int) -> str:
    table = [HEADINGS, *rows(recall, count)] if recall.evidence else []
    widths = [max(map(len, cells)) for cells in zip(*table, strict=True)]
    lines = [
        headline(recall),
        *("  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in table),
    ]
    lines.append(remainder(recall, count))
    lines += [f"{name}: {as_text(part, count)}" for name, part in recall.parts.items()]
    return "\n".join(filter(None, lines))


def as_html(recall: Recall) -> str:
    page = [display.paragraph(headline(recall))]
    if recall.evidence:
        page.append(display.table(HEADINGS, rows(recall, TRACES_SHOWN)))
        page.append(display.paragraph(remainder(recall, TRACES_SHOWN)))
    page += [display.paragraph(f"{name}:") + as_html(part) for name, part in recall.parts.items()]
    return "".join(page)
