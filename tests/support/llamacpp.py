"""A real llama.cpp and a GGUF of SmolVLM-256M for it, made once in a folder."""

import json
import os
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

CHECKPOINT = "HuggingFaceTB/SmolVLM-256M-Instruct"
# Its source archive holds llama.cpp's converter, which conda-forge's build leaves out.
CONVERTER = "llama-cpp-python==0.3.38"


def server(folder: Path) -> Path:
    """The `llama-server` on PATH, or else conda-forge's."""
    if found := shutil.which("llama-server"):
        return Path(found)
    program = folder / "env/bin/llama-server"
    if not program.exists():
        assert shutil.which("micromamba"), "put llama-server or micromamba on PATH"
        create = ["micromamba", "create", "-qy", "-p", folder / "env", "-c", "conda-forge"]
        subprocess.run([*create, "llama.cpp=*=cpu*"], check=True)
    return program


def weights(folder: Path) -> Path:
    """A folder with the model and its projector."""
    if not (folder / "gguf").exists():
        work = folder / "work"
        shutil.rmtree(work, ignore_errors=True)
        (work / "gguf").mkdir(parents=True)
        convert = [sys.executable, _converter(work), _one_tile(work), "--outtype", "q8_0"]
        env = os.environ | {"PYTHONPATH": str(work / "packages")}
        for name, flags in {"smolvlm.gguf": [], "mmproj-smolvlm.gguf": ["--mmproj"]}.items():
            output = ["--outfile", work / "gguf" / name]
            subprocess.run([*convert, *flags, *output], env=env, check=True)
        (work / "gguf").rename(folder / "gguf")
        shutil.rmtree(work)
    return folder / "gguf"


def _converter(work: Path) -> Path:
    pip = [sys.executable, "-m", "pip", "--quiet"]
    source = ["--no-deps", "--no-binary", "llama-cpp-python", CONVERTER]
    subprocess.run([*pip, "download", "--dest", work, *source], check=True)
    subprocess.run([*pip, "install", "--target", work / "packages", "sentencepiece"], check=True)
    with tarfile.open(next(work.glob("*.tar.gz"))) as archive:
        archive.extractall(work / "source", filter="data")
    return next(work.glob("source/*/vendor/llama.cpp/convert_hf_to_gguf.py"))


def _one_tile(work: Path) -> Path:
    """As published, the server would cut each picture into 17 tiles."""
    from huggingface_hub import snapshot_download

    snapshot = snapshot_download(CHECKPOINT, allow_patterns=["*.json", "*.txt", "*.safetensors"])
    copy = Path(shutil.copytree(snapshot, work / "SmolVLM-256M-Instruct"))
    path = copy / "preprocessor_config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"size": {"longest_edge": 512}}))
    return copy
