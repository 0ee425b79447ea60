"""Where a model's files are and exactly which they are, found without loading them."""

import json
import re
from pathlib import Path
from typing import Any, Self

from msgspec import Struct

from snellen.core.activity import activity
from snellen.core.errors import InputError
from snellen.core.files import file_digest
from snellen.core.hashing import digest

_MODEL_FILES = (".bin", ".jinja", ".json", ".model", ".py", ".safetensors", ".tiktoken", ".txt")
_TRAINING_FILES = ("optimizer", "scheduler", "trainer_state", "training_args")
_SIGHT = re.compile(r"(^|_)(vision|visual|image_token|img_processor)")


class Checkpoint(Struct, frozen=True):
    source: str
    """As the user named it: a folder, or a Hub name that `commit` pins."""
    folder: Path
    """For a Hub name, its snapshot in the cache, which may not be complete yet."""
    commit: str | None
    identity: dict[str, str]
    config: dict[str, Any]
    subfolder: str = ""
    """The adapter's folder within a repository on the Hub."""

    @classmethod
    def find(cls, name: str, revision: str = "", config_file: str = "config.json") -> Self:
        folder = Path(name).expanduser()
        if not name:
            raise InputError("hf: needs a model's name on the Hub, or a folder")
        if folder.is_dir():
            if revision:
                raise InputError(f"{name} is a folder, so it has no revision. Remove the option.")
            config = _read_config(folder / config_file)
            with activity(f"hashing the weights in {name}"):
                return cls(name, folder.resolve(), None, {"files": _fingerprint(folder)}, config)
        if folder.exists() or name.startswith((".", "~")) or folder.is_absolute():
            raise InputError(f"{name} is not a folder. Name the one that holds {config_file}.")
        path = _hub_config(name, revision, config_file)
        commit = path.parent.name
        return cls(name, path.parent, commit, {"name": name, "commit": commit}, _read_config(path))

    @classmethod
    def find_adapter(cls, name: str, base: "Checkpoint") -> Self:
        """`OWNER/NAME/FOLDER` is a folder on the Hub; in the base's repository, at its commit."""
        parts = name.split("/", 2)
        if len(parts) < 3 or name.startswith((".", "~", "/")) or Path(parts[0]).exists():
            return cls.find(name, config_file="adapter_config.json")
        source, subfolder = "/".join(parts[:2]), parts[2].strip("/")
        revision = (base.commit or "") if source == base.source else ""
        path = _hub_config(source, revision, f"{subfolder}/adapter_config.json")
        commit = path.parents[subfolder.count("/") + 1].name
        identity = {"name": name, "commit": commit}
        return cls(source, path.parent, commit, identity, _read_config(path), subfolder)

    @property
    def sees(self) -> bool:
        return any(value and _SIGHT.search(key) for key, value in self.config.items())

    @property
    def has_weights(self) -> bool:
        """Whether it is a local folder, or weights of it are in the cache."""
        patterns = ("*.safetensors", "*.bin")
        return self.commit is None or any(any(self.folder.glob(each)) for each in patterns)

    def image_settings(self) -> set[str]:
        """The settings that the checkpoint itself gives its image processor."""
        saved = self._json("preprocessor_config.json")
        saved |= self._json("processor_config.json").get("image_processor", {})
        # Qwen-VL's processors save these two as `size`.
        pixels = {"min_pixels", "max_pixels"} if "merge_size" in saved else set()
        return {key for key in saved if not key.endswith(("_type", "_class"))} | pixels

    def chat_template(self) -> str:
        """The text of its template file, if that has been downloaded."""
        path = self.folder / "chat_template.jinja"
        return path.read_text(errors="replace") if path.is_file() else ""

    def check_unchanged(self) -> None:
        if self.commit is None and _fingerprint(self.folder) != self.identity["files"]:
            raise InputError(f"{self.source} changed during the run. Run the command again.")

    def _json(self, name: str) -> dict[str, Any]:
        return _read_config(self.folder / name) if (self.folder / name).is_file() else {}


def _hub_config(name: str, revision: str, config_file: str) -> Path:
    """The file in the snapshot of the revision's present commit; offline, of its last known one."""
    from huggingface_hub import errors, hf_hub_download

    try:
        return Path(hf_hub_download(name, config_file, revision=revision or None))
    except errors.GatedRepoError:
        problem = "is gated. Accept its terms on huggingface.co, then run `hf auth login`."
    except errors.RevisionNotFoundError:
        problem = f'has no revision "{revision}".'
    except errors.LocalEntryNotFoundError:
        problem = "is neither a folder nor in the cache, and the Hub didn't serve it. "
        problem += "Check the name and the connection."
    except errors.EntryNotFoundError:
        problem = f"has no {config_file}. If it is a LoRA adapter, use hf:BASE,adapter={name}."
    except (errors.HfHubHTTPError, errors.HFValidationError):
        problem = "is neither a folder nor a model on the Hub. "
        problem += "Check the name; a private model needs `hf auth login`."
    except OSError as error:
        problem = f"can't be downloaded: {error}"
    raise InputError(f'"{name}" {problem}')


def _read_config(path: Path) -> dict[str, Any]:
    try:
        config = json.loads(path.read_bytes())
    except FileNotFoundError:
        advice = "Name a folder that `save_pretrained` wrote."
        if path.with_name("adapter_config.json").exists():
            advice = f"It holds an adapter: use hf:BASE,adapter={path.parent}."
        raise InputError(f"{path.parent} has no {path.name}. {advice}") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{path} can't be read: {error}") from None
    if not isinstance(config, dict):
        raise InputError(f"{path} must hold a JSON object")
    return config


def _fingerprint(folder: Path) -> str:
    """A hash of the names and contents of the files that loading may read."""
    paths = [*folder.glob("*"), *folder.glob("additional_chat_templates/*")]
    try:
        return digest(
            {
                path.relative_to(folder).as_posix(): file_digest(path)
                for path in paths
                if path.suffix in _MODEL_FILES
                and not path.name.startswith(_TRAINING_FILES)
                and path.is_file()
            }
        )
    except OSError as error:
        raise InputError(f"{folder} can't be read: {error}") from None
