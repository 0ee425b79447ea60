"""Decides whether an error is a safety block.

A block is scored as a refusal and reused by later runs, so it needs positive evidence. An error
that leaves doubt is a failure, which the next run asks again.
"""

from snellen.models.hosted.error_body import ErrorBody, any_of

_STATUSES = (None, 400, 403, 422, 451)
_CODES = any_of(
    "(image)?content(filter(ed)?|policy(violation)?|blocked|moderated)",
    "contentpolicyviolationerror",
    "responsibleaipolicyviolation",
    "(bio|cyber)policy",
    "misalignmentpolicyviolation",
    "(moderation|prompt|safety)blocked",
    "(image)?(safety|prohibitedcontent)",
    "blocklist|jailbreak|modelarmor|recitation|spii",
    "datainspectionfailed",
    r"\w*sensitive(content|words)detected\w*",
    "guardrailintervened",
)
_CONTENT = r"\b(prompt|input|image|content|message|output|response)s?\b"
_RULES = (
    r"(content.(management.|safety.|usage.)?(polic|filter|moderation)|usage (polic|guideline)"
    r"|safety|moderation|guardrail)"
)
_STOPPED = r"\b(flagged|blocked|filtered|rejected|declined|refused|not allowed|violat\w+)\b"
_WORDS_ON_CONTENT = any_of(
    rf"{_CONTENT}.{{0,60}}{_STOPPED}.{{0,80}}{_RULES}",
    r"requires moderation.{0,80}input was flagged",
    r"\b((image_)?prohibited_content|image_safety|data_?inspection_?failed)\b",
    r"\bcontent_?policy_?violation",
    r"(contains?|detected).{0,30}\b(inappropriate|unsafe|sensitive|prohibited) content",
    "limited access to this content for safety reasons",
    "content exists risk",
    "不安全或敏感内容",
)
_WORDS_ON_REQUEST = any_of(
    rf"\brequest\b.{{0,60}}{_STOPPED}.{{0,80}}{_RULES}",
    rf"^{_STOPPED} (by|due to|for).{{0,30}}{_RULES}",
)
_FAULT = (
    r"(timed? ?out|unavailable|unreachable|overloaded|is down|internal (server )?error"
    r"|(did not|didn't|could not|couldn't|failed to|unable to) (respond|run|check|complete))"
)
_FILTER = r"(moderation|filter|safety|guardrail|inspection|classifier)"
_FILTER_FAILED = any_of(
    rf"{_FILTER}\w*( \w+){{0,3}}\W+{_FAULT}",
    rf"{_FAULT}( \w+){{0,5}} {_FILTER}",
    "content_filter_error",
)
_OTHER_CAUSE = any_of(
    _FAULT,
    rf"{_FILTER}\w*( \w+)? (error|failure|failed)\b",
    r"\b(account|organi[sz]ation|api.key|region|country|ip address|firewall|proxy)\b",
    r"\bnot (been )?(flagged|blocked|filtered)",
    "safety_?(settings|identifier)",
)


def has_block_code(error: ErrorBody) -> bool:
    """Whether a structured field says that the content was blocked."""
    # OpenRouter's code is only 403. It lists what was flagged under `reasons`.
    moderated = error.status == 403 and {"reasons", "provider_name"} <= error.fields.keys()
    return (
        error.status in _STATUSES
        and (moderated or error.has_code(_CODES))
        and not _FILTER_FAILED.search(error.own_words)
    )


def has_block_words(error: ErrorBody) -> bool:
    """Whether the message says that the content was blocked, and names no other cause."""
    # A page that isn't JSON comes from a firewall on the way, and says nothing of the model.
    if error.status not in _STATUSES or not error.is_json or _OTHER_CAUSE.search(error.own_words):
        return False
    # With a 403, a blocked "request" may as well be a blocked user.
    on_request = error.status != 403 and _WORDS_ON_REQUEST.search(error.own_words)
    return bool(on_request or _WORDS_ON_CONTENT.search(error.own_words))
