"""Benchmarks whose pictures or documents lie apart from their rows, against a stand-in Hub."""

import pytest

import snellen
from tests.support.examples import all_examples
from tests.support.hub_stand_in import stand_in_hub

GQA_CONFIGS = ("testdev_balanced_instructions", "testdev_balanced_images")


def card(*configs):
    entries = (
        f"- config_name: {name}\n  data_files:\n  - split: {split}\n    path: {path}\n"
        for name, split, path in configs
    )
    return f"---\nconfigs:\n{''.join(entries)}---\n".encode()


REPOSITORIES = {
    "gqa": ("lmms-lab-encoder/GQA", card(*((n, "testdev", f"{n}/*") for n in GQA_CONFIGS))),
    "medxpertqa-mm": ("TsinghuaC3I/MedXpertQA", card(("MM", "test", "MM/test.jsonl"))),
    "mmlongbench-doc": ("yubo2333/MMLongBench-Doc", card(("default", "train", "data/train-*"))),
    "omnidocbench": ("OpenDataLab/OmniDocBench", b""),
}


@pytest.mark.parametrize("name", REPOSITORIES)
def test_the_hub_gives_the_same_items_as_a_copy(name, monkeypatch, tmp_path):
    copy = next(each for each in all_examples() if each.benchmark == name).write(tmp_path / "copy")
    files = {f.relative_to(copy).as_posix(): f.read_bytes() for f in copy.rglob("*") if f.is_file()}
    id_, readme = REPOSITORIES[name]

    def run(**options):
        return snellen.run(name, lambda *_: "B", store=tmp_path / "store", quiet=True, **options)

    with stand_in_hub(monkeypatch, tmp_path / "home") as hub:
        hub.repos[id_] = files | {"README.md": readme}
        from_hub = run()
    assert from_hub.complete
    assert from_hub.protocol.data.revision == hub.commit(id_)
    assert from_hub.protocol.id == run(data=copy).protocol.id
