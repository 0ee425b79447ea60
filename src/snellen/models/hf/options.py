"""What follows the model's name in `hf:NAME,key=value`."""

from collections.abc import Collection
from importlib import metadata
from pathlib import Path
from typing import Annotated, Any, Self

import msgspec
from msgspec import Struct

from snellen.core.errors import InputError, unknown_name
from snellen.core.hashing import digest
from snellen.models.hf.decoding import Decoding

LOADING = frozenset(
    {"adapter", "attn_implementation", "device", "device_map", "dtype", "image_backend"}
    | {"load_in_4bit", "load_in_8bit", "revision", "trust_remote_code"}
)
_OWN = LOADING | {"batch_size", "batch_tokens", "chat_template", "chat_template_kwargs"}
_DECODING = Decoding.__struct_fields__
_BACKENDS = ("pil", "torchvision")
_RUN_FLAGS = {
    "do_sample": "--temperature",
    "temperature": "--temperature",
    "max_new_tokens": "--max-tokens",
}
_DTYPES = ("auto", "bfloat16", "float16", "float32", "float64")


class HfOptions(Struct, frozen=True, kw_only=True):
    adapter: str = ""
    attn_implementation: str = ""
    batch_size: int | None = None
    batch_tokens: Annotated[int, msgspec.Meta(ge=1)] | None = None
    chat_template: str = ""
    """The template's text. The user names a file."""
    chat_template_kwargs: dict[str, Any] = {}
    decoding: Decoding = Decoding()
    device: str = "auto"
    device_map: str | dict[str, int | str] | None = None
    dtype: str = ""
    image_backend: str = ""
    load_in_4bit: bool = False
    load_in_8bit: bool = False
    revision: str = ""
    trust_remote_code: bool = False
    image_settings: dict[str, Any] = {}
    """Every other option. They go to the image processor."""

    @classmethod
    def parse(cls, typed: dict[str, Any]) -> Self:
        own = {key: value for key, value in typed.items() if key in _OWN}
        for key in ("adapter", "device", "revision"):  # digits are decoded as a number
            if type(own.get(key)) is int:
                own[key] = f"cuda:{own[key]}" if key == "device" else str(own[key])
        if own.get("chat_template"):
            own["chat_template"] = _read_template(str(own["chat_template"]))
        settings = {key: value for key, value in typed.items() if key not in _OWN}
        decoding = {key: settings.pop(key) for key in _DECODING if key in settings}
        try:
            own["decoding"] = msgspec.convert(decoding, Decoding)
            options = msgspec.convert({**own, "image_settings": settings}, cls)
        except msgspec.ValidationError as error:
            raise InputError(f"bad hf: option: {str(error).replace('$.', '')}") from None
        if options.dtype and options.dtype not in _DTYPES:
            raise unknown_name("dtype", options.dtype, _DTYPES)
        if options.image_backend and options.image_backend not in _BACKENDS:
            raise unknown_name("image_backend", options.image_backend, _BACKENDS)
        if options.load_in_4bit and options.load_in_8bit:
            raise InputError("give load_in_4bit or load_in_8bit, not both")
        if options.batch_size is not None and options.batch_size < 1:
            raise InputError(f"the batch size must be at least 1, not {options.batch_size}")
        if options.device_map is not None and options.device != "auto":
            raise InputError("give device or device_map, not both")
        if (kind := options.device.partition(":")[0]) not in ("auto", "cpu", "cuda", "mps", "xpu"):
            raise unknown_name("device", kind, ("auto", "cpu", "cuda", "mps", "xpu"))
        return options

    def resolved(self, config: dict[str, Any]) -> Self:
        """With the device and dtype that this machine and checkpoint call for."""
        device = self.device
        if device == "auto":
            device = "cpu" if self.device_map in ("cpu", {"": "cpu"}) else _best_device()
        dtype = self.dtype or ("float32" if device == "cpu" else "auto")
        if dtype == "auto":
            saved = {**(config.get("text_config") or {}), **{k: v for k, v in config.items() if v}}
            dtype = saved.get("dtype") or saved.get("torch_dtype") or "float32"
        return msgspec.structs.replace(self, device=device, dtype=dtype)

    @property
    def quantization(self) -> str:
        return "nf4" if self.load_in_4bit else "int8" if self.load_in_8bit else ""

    @property
    def batch(self) -> int:
        return self.batch_size or (16 if self.device == "cpu" else 32)

    @property
    def identity(self) -> dict[str, Any]:
        """The options that change a reply, apart from those that choose the weights."""
        found = {
            "attn_implementation": self.attn_implementation,
            "chat_template": self.chat_template and digest(self.chat_template),
            "chat_template_kwargs": self.chat_template_kwargs,
            "decoding": self.decoding.given(),
            "image_backend": self.image_backend,
            "image_settings": self.image_settings,
            "quantization": self.quantization,
            "trust_remote_code": self.trust_remote_code,
        }
        return {key: value for key, value in found.items() if value}

    def check_image_settings(self, known: Collection[str]) -> None:
        for key in self.image_settings:
            if key in _RUN_FLAGS:
                raise InputError(f'"{key}" is not an option of hf: models. Use {_RUN_FLAGS[key]}.')
            if key not in known:
                raise unknown_name("hf: option", key, {*_OWN, *_DECODING, *known})


def _read_template(path: str) -> str:
    try:
        return Path(path).expanduser().read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        raise InputError(f"chat_template must name a Jinja file: {error}") from None


def _best_device() -> str:
    if metadata.version("torch").endswith("+cpu"):  # known without seconds of importing
        return "cpu"
    import torch

    if torch.cuda.is_available():
        return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"
