"""A model's GGUF files: one file, a folder, or a repository on the Hub."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from snellen.core.errors import InputError
from snellen.models.served.weights import Weights, content_of

_SHARD = re.compile(r"-(\d{5})-of-\d{5}\.gguf$")
_REPOSITORY = re.compile(r"\w[\w.-]*/[\w.-]+(?<!\.gguf)")


def find_gguf(name: str, revision: str, flags: dict[str, Any]) -> Weights:
    """A folder or repository may be followed by `:QUANT`. The flag `mmproj` names the projector."""
    projector = flags.pop("mmproj", None)
    place, _, quant = (name, "", "") if Path(name).exists() else name.partition(":")
    path = Path(place).expanduser()
    if path.exists():
        if revision:
            raise InputError(
                f"{place} is on this machine, so it has no revision. Remove the option."
            )
        return _on_disk(path.absolute(), quant, projector)
    if not _REPOSITORY.fullmatch(place):
        raise InputError(f"{place}: no such file or folder. Name a GGUF file, or OWNER/REPOSITORY.")
    return _on_hub(place, revision, quant, projector)


def _on_disk(path: Path, quant: str, projector: Any) -> Weights:
    folder = path if path.is_dir() else path.parent
    names = sorted(file.name for file in folder.glob("*.gguf"))
    model = _model(str(path), names, quant) if path.is_dir() else path.name
    paths = {"model": folder / model}
    if isinstance(projector, str):
        places = (Path(projector).expanduser().absolute(), folder / projector)
        if not (found := next(filter(Path.is_file, places), None)):
            raise InputError(f"mmproj={projector}: no such file")
        paths["mmproj"] = found
    elif projector is not False and (beside := _projector(str(path), names, model, quant)):
        paths["mmproj"] = folder / beside

    def identity() -> dict[str, Any]:
        files = [folder / each for each in _shards(names, model)]
        return {
            "files": list(map(content_of, files)),
            "mmproj": content_of(paths["mmproj"]) if "mmproj" in paths else None,
        }

    def fetch() -> dict[str, Path]:
        if identity() != first:
            raise InputError(f"{path} changed during the run. Run the command again.")
        return paths

    first = identity()
    return Weights(identity=first, sees=projector is not False, fetch=fetch)


def _on_hub(repository: str, revision: str, quant: str, projector: Any) -> Weights:
    from huggingface_hub import hf_hub_download

    commit, names = _hub_files(repository, revision)
    files = {"model": _model(repository, names, quant)}
    if isinstance(projector, str) and projector not in names:
        raise InputError(f"mmproj={projector}: {repository} has no such file")
    if projector is None or projector is True:
        projector = _projector(repository, names, files["model"], quant)
    if projector:
        files["mmproj"] = projector

    def fetch() -> dict[str, Path]:
        wanted = {*files.values(), *_shards(names, files["model"])}
        try:
            found = {each: hf_hub_download(repository, each, revision=commit) for each in wanted}
        except Exception as error:  # The Hub's client passes on those of its HTTP library.
            raise InputError(f"{repository} could not be downloaded: {error}") from None
        return {flag: Path(found[file]) for flag, file in files.items()}

    identity = {"name": repository, "commit": commit, **files}
    return Weights(identity=identity, sees="mmproj" in files, fetch=fetch)


def _hub_files(repository: str, revision: str) -> tuple[str, list[str]]:
    """The commit and its GGUF files. Without a network, those that the cache holds."""
    from huggingface_hub import HfApi, snapshot_download

    try:
        # This also records the revision's commit in the cache.
        folder = Path(
            snapshot_download(repository, revision=revision or None, allow_patterns="README.md")
        )
    except Exception as error:
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{repository} is neither a folder nor found on the Hub: {cause}"
        ) from None
    try:
        names = HfApi().list_repo_files(repository, revision=folder.name)
    except Exception:
        names = [file.relative_to(folder).as_posix() for file in folder.rglob("*")]
    return folder.name, sorted(name for name in names if name.endswith(".gguf"))


def _model(place: str, names: Sequence[str], quant: str) -> str:
    models = _models(names)
    found = [name for name in models if _has_quant(name, quant)]
    if len(found) == 1:
        return found[0]
    if not models:
        raise InputError(f"{place} has no GGUF model. llama.cpp's convert_hf_to_gguf.py makes one.")
    raise InputError(
        f"{place}: choose one model with :QUANT, such as :Q8_0. It has {_some(models)}."
    )


def _projector(place: str, names: Sequence[str], model: str, quant: str) -> str | None:
    """Return the projector named after the model, or else the only candidate."""
    projectors = [name for name in names if "mmproj" in name.lower()]
    if f"mmproj-{model}" in projectors:
        return f"mmproj-{model}"
    # In a folder of several models, a projector may be another model's.
    if len(projectors) == 1 and (quant or _models(names) == [model]):
        return projectors[0]
    if projectors:
        raise InputError(
            f"{place}: name the model's vision projector with ,mmproj=FILE, or give mmproj=false "
            f"for text alone. Found: {_some(projectors)}."
        )
    return None


def _models(names: Sequence[str]) -> list[str]:
    """Return the model files. A model in several files is listed by its first."""
    return [
        name
        for name in names
        if "mmproj" not in name.lower() and (not (at := _SHARD.search(name)) or int(at[1]) == 1)
    ]


def _has_quant(name: str, quant: str) -> bool:
    return not quant or bool(re.search(rf"\b{re.escape(quant)}\b", name, re.IGNORECASE))


def _shards(names: Sequence[str], model: str) -> list[str]:
    if not _SHARD.search(model):
        return [model]
    return [name for name in names if _SHARD.sub("", name) == _SHARD.sub("", model)]


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
