from pathlib import Path

import PIL.Image

from tests.support.guides import follow

QUESTIONS = ("jars", "empty", "largest", "price", "bottles", "cereal")


def answering(letters):
    def model(prompt, images):
        return (
            next(letter for word, letter in zip(QUESTIONS, letters, strict=True) if word in prompt)
            if images
            else "A"
        )

    return model


gpt, gemini, qwen = map(answering, ("BBCACC", "BBCAAA", "BBAABC"))


def test_the_guide_leads_from_a_table_to_a_corrected_protocol(cli):
    for folder in ("photos", "train"):
        Path(folder).mkdir()
    for n in range(1, 7):
        picture = PIL.Image.radial_gradient("L").rotate(0, translate=(30 * n, 0))
        picture.save(f"photos/{n}.jpg")
    picture.resize((128, 128)).save("train/x.png")
    models = {
        "openai:gpt-4o": "gpt",
        "gemini:gemini-2.5-flash": "gemini",
        "hf:Qwen/Qwen2.5-VL-7B-Instruct": "qwen",
    }
    swaps = {spec: f"py:{__name__}:{name},id={name}" for spec, name in models.items()}
    *_, reviewed, scored, leaks, clean, _, again = follow(cli, "benchmark", swaps)
    assert reviewed.out.splitlines()[3].split()[:3] == ["s2", "A", "B"]
    assert "Answered blind: 2 of 6" in reviewed.out
    assert "The order of the models changes." in scored.out
    assert "1 of 6 items overlap" in leaks.out
    assert "1 gold answer changed and 2 items dropped" in clean.out
    assert "accuracy 100.0" in again.out
    assert "0 calls made, 5 reused" in again.out
