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
    "(moderation|prompt|safety|censorship)blocked",
    "(image)?(safety|prohibitedcontent)",
    "blocklist|jailbreak|modelarmor|recitation|spii",
    "datainspectionfailed",
    r"\w*sensitive(content|words)detected\w*",
    "guardrailintervened",
)
# A block is stated at the start of a message, after labels such as "ContentPolicyError:" at most.
# The same words further on may be the prompt's own.
_START = r"(?m:^)(?:(?:\S+:|\S+ -|<\d+>|(?:invalid|bad) (?:prompt|request):) ){0,6}"
_CONTENT = r"(\w+ ){0,3}(prompt|input|image|content|message|output|response|completion)s?\b"
_REQUEST = r"(\w+ ){0,2}request\b"
_STOPPED = r"\b(flagged|blocked|filtered|rejected|declined|refused|not allowed|violat\w+)\b"
_RULES = (
    r"(content.(management.|safety.|usage.)?(polic|filter|moderation)|usage (polic|guideline)"
    r"|safety|moderation|guardrail|prohibited.content)"
)
_UNDER_RULES = rf"{_STOPPED}([^:.\n]{{0,80}}{_RULES}|: \w*{_RULES}\w*( violation)?\W*(?m:$))"
_WORDS_ON_CONTENT = any_of(
    rf"{_START}{_CONTENT}[^:.\n]{{0,60}}{_UNDER_RULES}",
    rf"{_START}(\S+ requires moderation[^.]*\. )?your (input|prompt) was flagged\b",
    rf"{_START}{_CONTENT}[^:.\n]{{0,30}}\b(inappropriate|unsafe|sensitive|prohibited) content",
    rf"{_START}\S*content_?policy_?violation",
    # These codes mean one thing wherever a gateway puts them, unless as a file's name.
    r"\b((image_)?prohibited_content|image_safety|data_?inspection_?failed)\b(?!\.\w)",
    rf"{_START}(we've limited access to this content for safety reasons|content exists risk)",
    rf"{_START}(system detected potentially unsafe|系统检测到输入或生成内容可能包含不安全)",
    rf"{_START}(input|output) new_sensitive",
)
_WORDS_ON_REQUEST = any_of(rf"{_START}({_REQUEST}[^:.\n]{{0,60}})?{_UNDER_RULES}")
_FAULT = (
    r"(timed? ?out|unavailable|unreachable|overloaded|is down|crash|internal (server )?error"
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
    r"\b(account|organi[sz]ation|workspace|team|key|region|country|ip|firewall|proxy)\b",
    r"\b(suspended|banned|terminated|locked|revoked|repeated(ly)?)\b",
    r"\bnot (been )?(flagged|blocked|filtered)",
    "safety_?(settings|identifier)",
)


def has_block_code(error: ErrorBody) -> bool:
    """Whether a structured field says that the content was blocked."""
    # OpenRouter's code is only 403. It lists what was flagged under `reasons`.
    moderated = error.status == 403 and "reasons" in error.fields and "flagged" in error.message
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
