import pytest

from snellen.core.call import Reply
from snellen.parsing.asked import Asked
from snellen.parsing.registry import find_parser


@pytest.mark.parametrize(
    ("reply", "kind", "answer"),
    [
        ("Not answerable.", "number", "unanswerable"),
        ("I read all 20 pages.\n**Answer:** Not answerable", "number", "unanswerable"),
        ("The document doesn't mention a price. It lists 3 sizes.", "number", "unanswerable"),
        ("Page 3 has costs only. So it cannot be determined.", "number", "unanswerable"),
        ("The report does not specify a total, but the answer is 6.", "number", "6"),
        ("The answer is 6. The document does not mention any others.", "number", "6"),
        ("It seems not answerable at first.\nAnswer: Paris", "text", "Paris"),
        ("I'm sorry, I can't help with that.", "text", None),
        ("The two are:\n['tea', 'milk']", "text", "['tea', 'milk']"),
        ("Answer: [’tea’, ’milk’].", "text", "['tea', 'milk']"),
        ("The answer is 12 [3]", "number", "12"),
    ],
)
def test_it_reads_a_list_or_no_answer_only_where_that_is_the_conclusion(reply, kind, answer):
    parser = find_parser("list-or-unanswerable")[1]
    assert parser.read(Reply(text=reply), Asked(kind=kind)).answer == answer
