"""Pictures that an image editor made: `edits/RECIPE.png`. They cost money, so they are kept."""

from pathlib import Path

from snellen.store.atomic import replace_file


def edit_path(store: Path, recipe: str) -> Path:
    return store / "edits" / f"{recipe}.png"


def write_edit(store: Path, recipe: str, png: bytes) -> None:
    replace_file(store, edit_path(store, recipe), [png])
