"""Runs of scripted replies against gold answers, for the tests of answer kinds."""

import snellen


def scripted(replies, prompts=None):
    """A model that gives the replies in turn to items whose hint is their number."""

    def model(prompt, images):
        if prompts is not None:
            prompts.append(prompt)
        return replies[int(prompt.split("#")[1])]

    return model


def rows_of(golds, **columns):
    return [
        {"hint": f"#{n}#", "question": "Which?", "answer": gold, **columns}
        for n, gold in enumerate(golds)
    ]


def run_kind(folder, golds, replies, prompts=None, columns=None, **options):
    rows = rows_of(golds, **(columns or {}))
    model = scripted(replies, prompts)
    return snellen.run(rows, model, store=folder / "store", quiet=True, **options)
