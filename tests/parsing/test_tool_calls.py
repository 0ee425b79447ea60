import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from snellen.core.tools import ToolCall
from snellen.parsing.tool_calls import read_calls

CALL = ToolCall("zoom", '{"bbox": [1, 2, 3, 4]}')


@pytest.mark.parametrize(
    "text",
    [
        '<tool_call>\n{"name": "zoom", "arguments": {"bbox": [1,2,3,4]}}\n</tool_call>',
        '<tool_call>{"name": "zoom", "arguments": "{\\"bbox\\": [1,2,3,4]}"}',
        "<tool_call>\n<function=zoom>\n<parameter=bbox>\n[1, 2, 3, 4]\n</parameter>\n</function>",
        "<tool_call>zoom\n<arg_key>bbox</arg_key>\n<arg_value>[1,2,3,4]</arg_value></tool_call>",
        "<|tool_call>call:zoom{bbox:[1,2,3,4]}<tool_call|>",
        "<|tool_call_start|>[zoom(bbox=[1, 2, 3, 4])]<|tool_call_end|>",
        '[TOOL_CALLS]zoom[ARGS]{"bbox": [1, 2, 3, 4]}',
        '[TOOL_CALLS][{"name": "zoom", "arguments": {"bbox": [1, 2, 3, 4]}}]',
        '{"name": "zoom", "parameters": {"bbox": [1, 2, 3, 4]}}\n```',
    ],
)
def test_each_familys_form_is_read(text):
    assert read_calls(f"Let me see. {text}", ["zoom"]) == ("Let me see. ", [CALL])


@pytest.mark.parametrize("text", ["I would zoom in.", '{"bbox": [1, 2, 3, 4]}', '{"name": "Ada"}'])
def test_an_answer_is_no_call(text):
    assert read_calls(text, ["zoom"]) == (text, [])


@given(st.lists(st.lists(st.integers(), max_size=4), min_size=1, max_size=3))
def test_calls_read_back_from_the_text_form(boxes):
    calls = [ToolCall("zoom", json.dumps({"bbox": box})) for box in boxes]
    assert read_calls("\n".join(call.text for call in calls), ["zoom"])[1] == calls


@given(st.text(alphabet='{}[]":, name<>=zo1'))
def test_whatever_follows_the_tag_is_a_call(text):
    assert read_calls(f"<tool_call>{text}", ["zoom"])[1]
