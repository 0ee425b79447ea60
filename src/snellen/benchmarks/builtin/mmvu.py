"""MMVU: expert questions about videos, with five options or none."""

from snellen.benchmarks import fields
from snellen.core.item import Case, Item
from snellen.core.video import VIDEO
from snellen.datasets.row import Row


def to_case(row: Row) -> Case:
    # A path or the authors' URL. Every subject's folder has a `0.mp4`.
    video = "/".join(fields.text(row, "video_path", "video").split("/")[-2:])
    choices, metadata = row.value("choices"), row.value("metadata")
    subject = fields.text(Row(metadata) if isinstance(metadata, dict) else row, "subject")
    item = Item(
        id=fields.row_id(row),
        question=fields.text(row, "question"),
        options=(Row(choices) if isinstance(choices, dict) else row).letter_options(),
        media=(row.files.medium(VIDEO, video),),
        groups=fields.groups(row, "question_type", subject=subject),
        cluster=video or None,
    )
    return fields.answered(item, fields.text(row, "answer"))
