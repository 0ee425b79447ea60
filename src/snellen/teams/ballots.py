"""Finds what each reply votes for, read from the request and the replies alone."""

import re
from collections.abc import Sequence

from snellen.core.call import Reply, Request
from snellen.core.item import IMAGE_MARKER, LETTERS
from snellen.parsing.asked import Asked
from snellen.parsing.shared import read_visible
from snellen.parsing.short.matching import guess_kind, matches
from snellen.parsing.thinking import visible

_OPENS_WITH_YES_OR_NO = re.compile(r"\W*(yes|no)\s*[,.!;:]", re.IGNORECASE)


def ballots(request: Request, replies: Sequence[Reply]) -> list[str | None]:
    """Return each reply's answer, or None if unreadable. Equivalent answers get one spelling."""
    options = request.options[: len(LETTERS)]
    prompt = "".join(p if isinstance(p, str) else " " for p in request.messages[-1].content)
    if not options:
        return _open_ballots(prompt, replies)
    for labels, digits in ((LETTERS, False), ("12", True)):
        if _labelled(prompt, options, labels):
            return [_read(reply, "choice", options, digits=digits) for reply in replies]
    # With the options hidden a letter means nothing: an open answer has to name one.
    kind = guess_kind(options)
    return _merged([_read(reply, kind) for reply in replies], kind, options)


def _labelled(prompt: str, options: Sequence[str], labels: str) -> bool:
    """Whether the prompt sets these labels next to the first two options."""
    prompt = IMAGE_MARKER.sub(" ", prompt)
    for label, option in zip(labels, options[:2], strict=False):
        text = re.escape(IMAGE_MARKER.split(option)[0].strip()[:40])
        if not re.search(rf"\b{label}\W{{1,6}}{text}|{text} ?[(\[]{label}[)\]]", prompt):
            return False
    return True


def _open_ballots(prompt: str, replies: Sequence[Reply]) -> list[str | None]:
    """The kind of answer follows from the gold one, which a team never sees.

    So a bare number, yes or no in any reply has the sentences of the others read as one too.
    """
    answers = [_read(reply, "text") for reply in replies]
    kinds = {guess_kind([answer]) for answer in answers if answer}
    if any(answer and _OPENS_WITH_YES_OR_NO.match(answer) for answer in answers):
        kinds.add("yes_no")
    if "how many" in prompt.lower():
        kinds.add("number")
    for kind in sorted(kinds - {"text"}):
        answers = [
            answer if answer and guess_kind([answer]) not in (kind, "text") else found or answer
            for answer, found in zip(answers, (_read(r, kind) for r in replies), strict=True)
        ]
    return _merged(answers, "text", ())


def _merged(answers: Sequence[str | None], kind: str, known: Sequence[str]) -> list[str | None]:
    """Replace each answer by the first spelling that it matches."""
    spellings, merged = list(known), []
    for answer in answers:
        if answer is not None:
            answer = next((each for each in spellings if matches(answer, each, kind)), answer)
            spellings.append(answer)
        merged.append(answer)
    return merged


def _read(
    reply: Reply, kind: str, options: Sequence[str] = (), *, digits: bool = False
) -> str | None:
    if reply.finish == "refused":
        return None
    asked = Asked(
        kind=kind,
        options=tuple(options),
        labels="digits" if digits else "letters",
        cut_off=reply.finish == "length",
    )
    return read_visible(visible(reply).text, asked).answer
