"""What hosted models are sent in a video's place."""

import base64
import json

import pytest
from aiohttp import web
from google.genai import types

import snellen
from snellen.models.hosted import gemini_files
from tests.support.clips import number_in, write_clip
from tests.support.gemini_server import GeminiServer
from tests.support.hosted import NOWHERE, SERVERS
from tests.support.openai_server import OpenAIServer


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture
def run(tmp_path):
    write_clip(tmp_path / "a.mp4", 91)
    rows = [{"video": "a.mp4", "question": each, "answer": "x"} for each in ("Who?", "Why?")]
    (tmp_path / "items.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return lambda model, **options: snellen.run(
        tmp_path / "items.jsonl", model, store=tmp_path / "store", **options
    )


class GeminiWithVideo(GeminiServer):
    state = "ACTIVE"

    def routes(self):
        return [*super().routes(), web.get("/v1/files/{name}", self.describe_file)]

    def check(self, body):
        for content in body["contents"]:
            types.Content.model_validate_json(json.dumps(content))  # It refuses unknown fields.

    async def upload(self, request):
        response = await super().upload(request)
        if file := json.loads(response.text).get("file"):
            return web.json_response({"file": file | {"state": "PROCESSING"}})
        assert request.headers["x-goog-upload-header-content-type"] == "video/mp4"
        return response

    async def describe_file(self, request):
        return web.json_response({"state": self.state, "uri": str(request.url)})


class Vllm(OpenAIServer):
    def check(self, body):
        pass


@pytest.mark.parametrize("provider", SERVERS)
def test_each_api_gets_one_picture_a_frame_after_its_time(run, provider):
    with SERVERS[provider]() as server:
        done = run(f"{provider}:m,base_url={server.url}", frames=3)
    assert list(map(number_in, server.images_of(server.requests[0]))) == [0, 45, 90]
    assert "Frame at 1.5 s:" in server.text_of(server.requests[0])
    assert "video frames: a.mp4 at 0, 1.5, 3 s" in done.results[0].shown.call.reply.notes


def test_gemini_gets_the_file_under_another_protocol(run, tmp_path):
    with GeminiWithVideo() as server:
        model = f"gemini:m,base_url={server.url}"
        done = run(model, video_as="file", fps=2, video_start=1, video_end=2.5)
        assert done.protocol.id != run(model, fps=2, video_start=1, video_end=2.5).protocol.id
    part = server.requests[0]["contents"][0]["parts"][0]
    assert base64.b64decode(part["inlineData"]["data"]) == (tmp_path / "a.mp4").read_bytes()
    assert part["videoMetadata"] == {"startOffset": "1.000s", "endOffset": "2.500s", "fps": 2}
    assert "video sent whole: a.mp4" in done.results[0].shown.call.reply.notes


@pytest.mark.parametrize("state", ["ACTIVE", "FAILED"])
def test_a_large_file_is_uploaded_once_and_used_when_ready(run, tmp_path, monkeypatch, state):
    monkeypatch.setattr(gemini_files, "INLINE_BYTES", 100)
    monkeypatch.setattr(gemini_files, "POLL_SECONDS", 0)
    with GeminiWithVideo() as server:
        server.state = state
        done = run(f"gemini:m,base_url={server.url}", video_as="file")
    if state == "FAILED":
        assert not server.requests
        assert "a.mp4: Gemini didn't accept its upload" in done.results[0].shown.call.error
        return
    assert list(server.files.values()) == [(tmp_path / "a.mp4").read_bytes()]
    file = {"fileData": {"mimeType": "video/mp4", "fileUri": f"{server.url}/v1/files/f0"}}
    assert [body["contents"][0]["parts"][0] for body in server.requests] == [file, file]


def test_vllm_gets_the_file_and_never_ignores_its_bounds(run, tmp_path):
    with Vllm() as server:
        model = f"openai:m,server=vllm,base_url={server.url}"
        run(model, video_as="file", fps=2)
        cut = run(model, video_as="file", video_end=1)
    data = base64.b64encode((tmp_path / "a.mp4").read_bytes()).decode()
    part = {"type": "video_url", "video_url": {"url": f"data:video/mp4;base64,{data}"}}
    assert [body["messages"][0]["content"][0] for body in server.requests] == [part, part]
    assert server.requests[0]["mm_processor_kwargs"] == {"fps": 2, "do_sample_frames": True}
    assert "vLLM takes no start or end" in cut.results[0].shown.call.error


def test_a_file_past_the_limit_is_never_sent(run, tmp_path):
    with (tmp_path / "a.mp4").open("ab") as file:
        file.write((2**30).to_bytes(4) + b"free")  # A box of padding, which takes no room on disk.
        file.truncate(file.tell() - 8 + 2**30)
    with Vllm() as server:
        done = run(f"openai:m,server=vllm,base_url={server.url}", video_as="file")
    assert not server.requests
    assert "a.mp4: it is over the limit of 1,024 MiB" in done.results[0].shown.call.error


def test_the_file_is_refused_where_it_cannot_be_sent_as_asked(run):
    with pytest.raises(snellen.InputError, match="can't be sent a video's file"):
        run(f"anthropic:m,base_url={NOWHERE}", video_as="file")
    with pytest.raises(snellen.InputError, match="sends a video unchanged"):
        run(f"gemini:m,base_url={NOWHERE}", video_as="file", treatment="blur")
