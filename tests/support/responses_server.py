"""A strict stand-in for OpenAI's Responses API and its batches."""

import base64

from tests.support.loopback import only
from tests.support.openai_server import OpenAIServer, function_call

INCOMPLETE = {"length": "max_output_tokens", "blocked": "content_filter"}


def _parts(body):
    for message in body["input"]:
        content = message.get("content") or message.get("output") or []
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
        urls = [part["image_url"] for part in _parts(body) if part["type"] == "input_image"]
        return [base64.b64decode(url.split(";base64,")[1], validate=True) for url in urls]

    def check(self, body):
        usual = ("model", "input", "max_output_tokens", "temperature", "reasoning", "text", "store")
        only(body, *usual, "tools", "tool_choice", "include")
        items, unanswered = body["input"], []
        for item in items:
            match item.get("type"):
                case "function_call":
                    turn = next((turn for turn in self.issued if item in turn), None)
                    assert turn, "the call is not one that was made"
                    assert all(each in items for each in turn), "a call needs its reasoning item"
                    unanswered.append(item["call_id"])
                case "function_call_output":
                    unanswered.remove(item["call_id"])
                case "reasoning":
                    assert item.get("encrypted_content"), "nothing is stored under this id"
                case None:
                    assert item["role"] != "assistant" or isinstance(item["content"], str)
        assert not unanswered, "no tool output found for a function call"
        self.images_of(body)

    def reply(self, body, says):
        output = []
        if says.reasoning:
            summary = [{"type": "summary_text", "text": says.reasoning}]
            output.append({"type": "reasoning", "id": "rs_1", "summary": summary})
            if "reasoning.encrypted_content" in body.get("include", ()):
                output[0]["encrypted_content"] = f"sealed {len(self.issued)}"
        reason = INCOMPLETE.get(says.finish)
        status = "incomplete" if reason else "completed"
        if says.text is not None:
            part = {"type": "output_text", "text": says.text, "annotations": []}
            if says.finish == "refused":
                part = {"type": "refusal", "refusal": says.text}
            message = {"type": "message", "id": "msg_1", "role": "assistant", "status": status}
            output.append(message | {"content": [part]})
        for n, call in enumerate(says.calls):
            ids = {"id": f"fc_{self.call_id(n)}", "call_id": self.call_id(n)}
            output.append(
                {"type": "function_call", **ids, **function_call(*call), "status": status}
            )
        if says.calls:
            self.issued.append(output)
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
