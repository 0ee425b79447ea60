"""Distinguishes an option's label from the article "A", the pronoun "I", a point B or a value."""

from collections.abc import Iterator
from typing import NamedTuple

from snellen.parsing.choices.options import Choices
from snellen.parsing.prose.regex import regex
from snellen.parsing.prose.reply import Span, line_end, sentence_end, trim

_SYMBOL = r"(?P<label>[A-Za-z]|[0-9]{1,2}(?![.,:/][0-9]))(?![A-Za-z0-9À-ɏ]|['-][A-Za-z]|'[(_]|' ?=)"
_NAMED = r"(?i:(?:option|choice|letter)s?(?: letter)?|选项)"
_OPENING = r"[\s\"'*_:{}\[(<【「-]"
_AT = regex(
    rf"(?:{_OPENING}|\\?boxed|(?i:(?:most )?likely|probably|definitely|clearly|indeed"
    rf"|the)\b){{0,40}}"
    rf"(?P<named>{_NAMED}{_OPENING}{{0,14}})?{_SYMBOL}(?P<closed> {{0,3}}[)\]}}>】」\"'*])?"
)
_ENDS = regex(r" {0,12}(?:$|\n|[,;!。、]|[.:](?![A-Za-z](?:\.|\b ?=))|[-—] |[\u4e00-\u9fff<【①-⑩])")
_FORMULA = regex(r" {0,3}[=+^_/×≈]|\(|[.:][A-Za-z]\b")
_NOT_AFTER_ARTICLE = regex(
    r" {1,6}(?:\(|[B-Z](?![\w'-])(?! [a-z])|(?:is|because|since|as|and|or|which|with)\b)"
)
_ANOTHER = regex(
    rf"[ )\]}}\"']{{0,5}}(?P<link>[,(]? {{0,3}}(?:and|or|as well as|to|through)\b"
    rf"(?: (?:possibly|maybe|perhaps|also))?|[,;/&、和或与]|-(?! )| ) {{0,3}}"
    rf"(?:{_NAMED} ?|\\boxed)?[({{\[\"' ]{{0,4}}"
    r"(?P<label>[A-Z]|[0-9]{1,2})(?![A-Za-z0-9°]|'(?![,\]])|\.[0-9])"
    r"(?![)}\"' ]{0,4}(?:(?!and\b|or\b|are (?:both|corr)|would both)[a-z=]|[错不]|选?项"
    r"|[均都][错不]))(?!(?<=,.)(?:、[A-Z]){1,5}选?项?[均都]?[错不])"
)
_ALTERNATIVE = regex(r"\b(?:or|and) {1,4}(?:\([A-Z]\)|[A-Z][.)] |[A-Z] if )(?! ?(?:is|are|does)\b)")
_MARKED = regex(
    rf"{_NAMED}[ \"'({{]{{0,6}}(?P<named>[A-Z]|[a-z](?=\))|[0-9]{{1,2}})(?![A-Za-z0-9])"
    r"|(?<![A-Za-z0-9_])\( ?(?P<bracketed>[A-Za-z]|[0-9]{1,2}) ?\)"
    r"|(?<![A-Za-z0-9(./\\'°])(?P<dotted>[A-Z]|[0-9]{1,2})(?:[.:)、](?![0-9](?<=[0-9].[0-9]))"
    r"|(?=选?项))"
)
_BETWEEN_OPTIONS = regex(r"\W{0,30}(?:(?:and|or|[Oo]ption)\W{0,8})?")
_REMARK = regex(r"[ :-]{1,6}(?:is|are|does|would|can)")
_ARTICLE = regex(r"A [a-z]")
_GOES_ON = regex(r" (?!because|since)[a-z]")
MAX_MARKS = 300
ECHO = "\ufffc"
"""Replaces a list of the options that the reply only repeats."""


class LabelRef(NamedTuple):
    option: int
    """May be beyond the item's options."""
    span: Span
    clear: bool
    """Punctuation or the option's text sets it apart: "B." or "B cat", but not "B lies left"."""


class Labels:
    """The labels of one item's options: A, B, C or 1, 2, 3."""

    def __init__(self, options: Choices, digits: bool) -> None:
        self.options = options
        self.digits = digits

    def option(self, symbol: str) -> int | None:
        if symbol.isdigit() != self.digits:
            return None
        if self.digits:
            return int(symbol) - 1 if 0 < int(symbol) <= len(self.options) else None
        return ord(symbol.upper()) - ord("A")

    def offers(self, label: LabelRef) -> bool:
        return label.option < len(self.options)

    def at(self, text: str, span: Span) -> LabelRef | None:
        """The label with which a stretch of text begins."""
        match = _AT.match(text, *span)
        if not match or (option := self.option(match["label"])) is None:
            return None
        symbol, (start, end) = match["label"], match.span("label")
        rest = (match.end(), min(span[1], line_end(text, end)))
        own = self.options.end_of(option, text, rest)
        # "A cat sits there" is a sentence, even if option A is "cat".
        if own and not match["named"] and _ARTICLE.match(text, start) and _GOES_ON.match(text, own):
            return None
        if own and not _FORMULA.match(text, end):
            return LabelRef(option, (start, end), clear=True)
        if not match["named"] and self._is_option_text(text, (start, rest[1]), option):
            return None
        if match["closed"] or match["named"] or _ENDS.match(text, end, span[1]):
            return LabelRef(option, (start, end), clear=True)
        is_word = symbol in "AI" and not _NOT_AFTER_ARTICLE.match(text, end)
        if is_word or not symbol.isupper() or _FORMULA.match(text, end):
            return None
        return LabelRef(option, (start, end), clear=False) if option < len(self.options) else None

    def _is_option_text(self, text: str, span: Span, option: int) -> bool:
        """Whether the span is an option's text, such as "E. coli", rather than a label."""
        said = text[span[0] : span[1]].rstrip(" .)]}\"'。")
        if said.startswith(("A.", "A)", "A:")):
            return any(said.lower() == own.lower().rstrip(".") for own in self.options.texts)
        if len(said) > 2 or option >= len(self.options):
            return self.options.exactly(said, (0, len(said))) is not None
        return (
            said.islower() and said in self.options.texts and text[span[0] + 1 : span[0] + 2] != ")"
        )

    def is_one_of_several(self, text: str, label: LabelRef) -> bool:
        """Whether another label is offered with this one: "A or B", "(A) red and (C) blue"."""
        end = label.span[1]
        own = self.options.end_of(label.option, text, (end, line_end(text, end)))
        another = _ANOTHER.match(text, own or end)
        if another and (own is None or another["link"].strip()):
            option = self.option(another["label"])
            if option is not None and option != label.option and option < len(self.options):
                return True
        rest = own or end
        return bool(_ALTERNATIVE.search(text, rest, min(rest + 30, sentence_end(text, rest))))

    def marked(self, text: str, span: Span) -> Iterator[LabelRef]:
        """Labels that are written as such: "option B", "(B)", "B." They are clear if named or
        followed by their option's text."""
        for match in list(_MARKED.finditer(text, *span))[-MAX_MARKS:]:
            form = match.lastgroup or ""
            option = self.option(match[form])
            if match[0].startswith("letter") and self._marks_picture(match[form], option):
                continue
            if option is not None and option < len(self.options):
                rest = (match.end(), line_end(text, match.end()))
                named = form == "named" or text.startswith(("选项", "项"), match.end())
                clear = named or self.options.end_of(option, text, rest) is not None
                if clear or match[form].isupper():
                    yield LabelRef(option, match.span(form), clear)

    def _marks_picture(self, symbol: str, option: int | None) -> bool:
        """Whether a letter is an option's text: among H, A and G, "the letter A" is option B."""
        return symbol in self.options.texts and self.options.texts.index(symbol) != option

    def without_echo(self, text: str) -> str:
        """Blanks each list in which the reply repeats options without comment."""
        runs: list[list[tuple[int, Span]]] = []
        for label in self.marked(text, (0, len(text))):
            start, after = label.span
            reach = after + 20 + 2 * len(self.options.texts[label.option])
            end = self.options.end_of(label.option, text, (after, reach))
            if end is None or (runs and start < runs[-1][-1][1][1]):
                continue
            gap = trim(text, (runs[-1][-1][1][1], start)) if runs else (0, 0)
            follows = runs and _BETWEEN_OPTIONS.fullmatch(text, *gap)
            if not follows or any(label.option == option for option, _ in runs[-1]):
                runs.append([])
            runs[-1].append((label.option, (start, end)))
        if runs and len(runs[-1]) > 1:
            runs[-1] += self._half_written(text, runs[-1][-1])
        for run in (run for run in runs if len(run) > 1):
            start, end = run[0][1][0], run[-1][1][1]
            # An answer, and then on a new line a remark on another option, make no list.
            if len(run) == 2 and "\n" in text[start:end] and _REMARK.match(text, end):
                continue
            text = text[:start] + ECHO.ljust(end - start) + text[end:]
        return text

    def _half_written(self, text: str, last: tuple[int, Span]) -> list[tuple[int, Span]]:
        """The next option of a list, if the reply breaks off in it."""
        option, (_, end) = last
        rest = trim(text, (end, len(text)))
        label = next(self.marked(text, rest), None)
        if label is None or label.option != option + 1 or "\n" in text[slice(*rest)]:
            return []
        follows = _BETWEEN_OPTIONS.fullmatch(text, rest[0], label.span[0])
        return [(label.option, rest)] if follows else []
