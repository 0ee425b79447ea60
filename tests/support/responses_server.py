"""A strict stand-in for OpenAI's Responses API and its batches."""

import base64

from tests.support.loopback import only
from tests.support.openai_server import OpenAIServer

INCOMPLETE = {"length": "max_output_tokens", "blocked": "content_filter"}


def _parts(body):
    for message in body["input"]:
        content = message["content"]
        yield from (
            [{"type": "input_text", "text": content}] if isinstance(content, str) else content
        )


class ResponsesServer(OpenAIServer):
    route = "/v1/responses"

    @staticmethod
    def text_of(body):
        return "\n".join(part["text"] for part in _parts(body) if part["type"] == "input_text")

    @staticmethod
    def images_of(body):
        urls = [part["image_url"] for part in _parts(body) if part["type"] != "input_text"]
        return [base64.b64decode(url.split(";base64,")[1], validate=True) for url in urls]

    def check(self, body):
        only(
            body, "model", "input", "max_output_tokens", "temperature", "reasoning", "text", "store"
        )
        for message in body["input"]:
            assert message["role"] != "assistant" or isinstance(message["content"], str)
        self.images_of(body)

    def reply(self, body, says):
        output = []
        if says.reasoning:
            summary = [{"type": "summary_text", "text": says.reasoning}]
            output.append({"type": "reasoning", "id": "rs_1", "summary": summary})
        reason = INCOMPLETE.get(says.finish)
        status = "incomplete" if reason else "completed"
        if says.text is not None:
            part = {"type": "output_text", "text": says.text, "annotations": []}
            if says.finish == "refused":
                part = {"type": "refusal", "refusal": says.text}
            message = {"type": "message", "id": "msg_1", "role": "assistant", "status": status}
            output.append(message | {"content": [part]})
        thought = 20 if says.reasoning else 0
        return {
            "id": "resp_1",
            "object": "response",
            "created_at": 1,
            "model": f"{body['model']}-001",
            "status": status,
            "error": None,
            "incomplete_details": reason and {"reason": reason},
            "output": output,
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": {
                "input_tokens": 100,
                "input_tokens_details": {"cached_tokens": 40, "cache_write_tokens": 0},
                "output_tokens": 5 + thought,
                "output_tokens_details": {"reasoning_tokens": thought},
                "total_tokens": 105 + thought,
            },
        }
