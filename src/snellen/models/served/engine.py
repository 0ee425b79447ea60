"""What an inference engine declares, and how a model's options become its command line."""

import os
import re
import shutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from snellen.core.errors import InputError
from snellen.core.model import ModelSpec
from snellen.models.hosted.openai import OpenAIOptions
from snellen.models.hosted.options import read_options
from snellen.models.served.weights import Weights, content_of

_OF_REQUESTS = (
    *("temperature", "reasoning_effort", "extra_body", "timeout", "retries"),
    *("max_image_bytes", "max_image_side", "max_image_pixels", "max_tokens", "tools"),
)
_SET_BY_SNELLEN = (
    *("host", "port", "base_url", "model", "api_key", "api_key_env", "api_key_file", "hf_token"),
    *("api", "headers", "server", "ssl_keyfile", "ssl_certfile"),
)
_TAKES_PATH = re.compile("(tokenizer|template|lora|model|path|file)$")
_NOT_OURS = "Snellen sets up this server. For one that is running, use openai:NAME,base_url=URL."


class Engine(Struct, frozen=True, kw_only=True):
    server: str
    """Its name for the OpenAI adapter's option `server`."""
    program: str
    install: str
    """How to get the program."""
    find_weights: Callable[[str, str, dict[str, Any]], Weights]
    """From the model's name, its revision, and the flags, of which it removes those it uses."""
    before_path: tuple[str, ...]
    """The arguments between the program and the path of the weights."""
    name_flag: str
    """The flag that names the model in the server's API."""
    defaults: dict[str, Any] = {}
    extra_body: dict[str, Any] = {}
    neutral: tuple[str, ...] = ()
    """Flags for speed, memory or logging. Every other flag is part of the model's identity."""
    refused: dict[str, str] = {}
    """Flags that can't work here, with the reason."""
    hidden_env: tuple[str, ...] = ()
    """Prefixes of environment variables that would set flags without a record."""
    concurrency: int


class LaunchOptions(Struct, frozen=True, kw_only=True):
    id: str | None = None
    revision: str = ""
    executable: str | None = None
    start_timeout: Annotated[float, Meta(gt=0)] = 1800.0


class Launch:
    """A model's options, split between Snellen, the requests and the server's command line."""

    def __init__(self, engine: Engine, spec: ModelSpec) -> None:
        self.engine = engine
        given = {key.replace("-", "_"): value for key, value in spec.options.items()}
        given.pop("batch_size", None)
        self.of_requests = {key: given.pop(key) for key in _OF_REQUESTS if key in given}
        self.requests = read_options(ModelSpec(spec.provider, "", self.of_requests), OpenAIOptions)
        own = {key: given.pop(key) for key in LaunchOptions.__struct_fields__ if key in given}
        try:
            self.options = msgspec.convert(own, LaunchOptions)
        except msgspec.ValidationError as error:
            raise InputError(f"{spec.provider}: {str(error).replace('`$.', '`')}") from None
        reasons = dict.fromkeys((*_SET_BY_SNELLEN, engine.name_flag), _NOT_OURS) | engine.refused
        if refused := next((key for key in given if key in reasons), None):
            raise InputError(f"{spec.provider}: remove the option {refused}. {reasons[refused]}")
        self.shown = {key: value for key, value in given.items() if key not in engine.neutral}
        self.weights = engine.find_weights(spec.name, self.options.revision, given)
        self._flags = engine.defaults | given

    def settings(self) -> dict[str, Any]:
        """The flags that can change a reply. A file that one names counts by its content."""
        return {
            key: _by_content(key, value)
            for key, value in self._flags.items()
            if key not in self.engine.neutral
        }

    def program(self) -> str:
        """Snellen's own environment is searched too, as it may not be activated."""
        name = os.path.expanduser(self.options.executable or self.engine.program)  # noqa: PTH111
        if found := shutil.which(name) or shutil.which(name, path=Path(sys.executable).parent):
            return found
        if self.options.executable:
            raise InputError(f"executable={name}: there is no such program")
        raise InputError(
            f"{name} isn't on PATH. {self.engine.install}, or add ,executable=PATH to the model."
        )

    def command(self, paths: dict[str, Path], name: str) -> list[str]:
        """`paths` are the weights' files: the main one under "model", others under their flags."""
        files = {key: str(path) for key, path in paths.items() if key != "model"}
        flags = self._flags | files | {self.engine.name_flag: name}
        start = [self.program(), *self.engine.before_path, str(paths["model"])]
        return [*start, *(part for flag in flags.items() for part in _arguments(*flag))]

    def environment(self) -> dict[str, str]:
        hidden = self.engine.hidden_env
        return {name: value for name, value in os.environ.items() if not name.startswith(hidden)}


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def _arguments(key: str, value: Any) -> Iterator[str]:
    name, dot, field = key.partition(".")  # vLLM takes a JSON flag's fields after a dot.
    yield f"--{'no-' if value is False and not dot else ''}{name.replace('_', '-')}{dot}{field}"
    if dot or not isinstance(value, bool):
        for text in map(as_text, value if isinstance(value, list) else [value]):
            yield os.path.expanduser(text)  # noqa: PTH111  (`Path` would rewrite other text.)


def _by_content(key: str, value: Any) -> Any:
    if isinstance(value, list):
        return [_by_content(key, each) for each in value]
    # A plain word, as in reasoning_parser=qwen3, may be a folder's name by chance.
    if not isinstance(value, str) or not (re.search("[./]", value) or _TAKES_PATH.search(key)):
        return value
    # llama.cpp lists files as `A,B` and `A:SCALE`.
    return "".join(content_of(part) or part for part in re.split("([,:])", value))
