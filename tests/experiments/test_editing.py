import base64
from io import BytesIO

import openai
import PIL.Image
import pytest
from aiohttp import web

from tests.support.commands import colour_quiz
from tests.support.hub_copies import png
from tests.support.openai_server import Fault, OpenAIServer, images_of

KEY = "sk-editor-0123456789abcdef"


class EditingServer(OpenAIServer):
    """Answers each edit with a black disc, unless `faults` has one for it."""

    def __init__(self, **options):
        super().__init__(**options)
        self.edits, self.faults = [], []

    def routes(self):
        return [*super().routes(), web.post("/v1/images/edits", self.edit)]

    async def edit(self, request):
        form = dict(await request.post())
        image = form.pop("image")
        self.edits.append(form | {"image": (image.filename, image.content_type, image.file.read())})
        if self.faults:
            return self.refuse(self.faults.pop())
        data = [{"b64_json": base64.b64encode(png("black")).decode()}]
        usage = {"input_tokens": 1000, "output_tokens": 1000}
        return web.json_response({"created": 1, "data": data, "usage": usage})


@pytest.fixture
def server(cli, monkeypatch):
    with EditingServer(key=KEY) as server:
        monkeypatch.setenv("OPENAI_BASE_URL", server.url)
        monkeypatch.setenv("OPENAI_API_KEY", KEY)
        yield server


@pytest.fixture
def shift(cli, server, tmp_path):
    quiz = colour_quiz(tmp_path, 3)

    def run(*flags, editor="openai:e", style="sketch", model="openai:m"):
        return cli(
            "shift", quiz, "-m", model, "--editor", editor, "--style", style, *flags, "--json"
        )

    return run


def test_an_edit_is_sent_as_the_sdk_sends_it(shift, server, tmp_path):
    shift(editor='openai:e,extra_body={"quality": "low", "n": 1}')
    picture = ("image.png", "image/png", (tmp_path / "0.png").read_bytes())
    ours = next(edit for edit in server.edits if edit["image"] == picture)
    with openai.OpenAI(base_url=server.url, api_key=KEY) as client:
        file = (picture[0], picture[2], picture[1])
        reply = client.images.edit(model="e", image=file, prompt=ours["prompt"], quality="low", n=1)
    assert server.edits[-1] == ours
    assert base64.b64decode(reply.data[0].b64_json) == png("black")


def test_the_model_sees_the_edit_at_the_originals_size_and_the_runs_pair_up(shift, server):
    outcome = shift()
    seen = [PIL.Image.open(BytesIO(images_of(body)[0])) for body in server.requests]
    assert {picture.size for picture in seen} == {(16, 16)}
    assert sum(picture.getpixel((8, 8)) == (0, 0, 0) for picture in seen) == 3
    protocol = outcome.json["runs"][1]["protocol"]
    assert protocol["editor"].startswith("openai:e (")
    assert protocol["edit_instruction"] == server.edits[0]["prompt"]
    assert outcome.json["models"][0]["styles"][1]["drop"]["difference"] == 0


def test_edits_are_made_once_and_never_in_a_dry_run(shift, server, tmp_path):
    assert "3 edits to make" in shift("--dry-run").err
    assert server.headers == []
    shift("--spe")
    shift(model="openai:other")
    shift("--fresh")
    assert len(server.edits) == 3
    next((tmp_path / "snellen-runs/edits").iterdir()).unlink()
    assert shift(model="openai:third").status == 0
    assert len(server.edits) == 4


def test_another_editor_or_instruction_is_another_protocol(shift, server, tmp_path):
    (tmp_path / "mosaic.txt").write_text("Make it a mosaic.\n")
    outcomes = [shift(), shift(editor="openai:f"), shift(style="mosaic.txt")]
    assert len({each.json["runs"][1]["protocol"]["id"] for each in outcomes}) == 3
    assert (len(server.edits), server.edits[-1]["prompt"]) == (9, "Make it a mosaic.")


def test_a_failed_edit_fails_its_item_alone_and_is_tried_again(shift, server):
    server.faults = [Fault(500), Fault(400, "Rejected.", "moderation_blocked")]
    outcome = shift()
    assert (outcome.status, outcome.json["runs"][1]["counts"]["failed"]) == (3, 1)
    assert "the edit of" in outcome.err
    assert "Rejected" in outcome.err
    assert (shift().status, len(server.edits)) == (0, 5)


def test_a_wrong_key_reaches_no_message_or_record(shift, server, monkeypatch, tmp_path):
    monkeypatch.setenv("OTHER_KEY", wrong := "sk-wrong-0123456789abcdef")
    outcome = shift(editor="openai:e,api_key_env=OTHER_KEY")
    assert (outcome.status, "not authorised" in outcome.err) == (3, True)
    stored = "".join(path.read_text() for path in tmp_path.rglob("snellen-runs/**/*.jsonl"))
    assert wrong not in outcome.out + outcome.err + stored


def test_edits_count_against_the_budget(shift, server):
    model = "openai:m,input_price=0,output_price=0"
    assert "needs the price of openai:e" in shift("--budget", 1, model=model).err
    editor = "openai:e,input_price=100,output_price=100"
    assert shift("--budget", 2.1, model=model, editor=editor).status == 3
    assert len(server.edits) == 1


def test_reflection_continues_with_the_edited_picture(cli, shift, server):
    run = shift().json["runs"][1]["id"]
    assert cli("reflect", run).status == 0
    assert PIL.Image.open(BytesIO(images_of(server.requests[-1])[0])).getpixel((8, 8)) == (0, 0, 0)
