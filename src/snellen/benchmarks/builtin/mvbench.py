"""MVBench: twenty tasks on short videos. Each is a config, with its clips in some folder."""

from collections import Counter
from collections.abc import Iterator

from snellen.benchmarks import fields
from snellen.benchmarks.benchmark import Wanted
from snellen.benchmarks.named_files import config_of
from snellen.core.item import LETTERS, Case, Item
from snellen.core.video import VIDEO
from snellen.datasets.row import BadRow, Row

_TASKS_BY_FOLDER = {
    "clevrer/video_validation": (
        "counterfactual_inference moving_attribute moving_count moving_direction object_existence"
    ),
    "FunQA_test/test": "unexpected_action",
    "Moments_in_Time_Raw/videos": "fine_grained_action",
    "nturgbd_convert": "fine_grained_pose",
    "perception/videos": "action_count character_order object_shuffle state_change",
    "scene_qa/video": "scene_transition",
    "ssv2_video_mp4": "action_antonym",
    "sta/sta_video_segment": "action_localization",
    "star/Charades_segment": "action_prediction action_sequence object_interaction",
    "tvqa/video_fps3_hq_segment": "episodic_reasoning",
    "vlnqa": "egocentric_navigation",
}
_FOLDER_OF = {task: name for name, tasks in _TASKS_BY_FOLDER.items() for task in tasks.split()}


def with_tasks(rows: list[Row], wanted: Wanted) -> Iterator[Row]:
    """Give each row its task, and an id such as `moving_count/0`."""
    numbers = Counter[str]()
    for row in rows:
        stated = fields.text(row, "task_type").lower().replace(" ", "_").replace("-", "_")
        task = stated or config_of(row, _FOLDER_OF)
        yield row.with_cells({"task": task, "id": f"{task}/{numbers[task]}".lstrip("/")})
        numbers[task] += 1


def to_case(row: Row) -> Case:
    task, answer = row.text("task"), row.text("answer", "").strip()
    if task not in _FOLDER_OF and row.files.available:
        raise BadRow("its task is unknown: name its file after it, as in moving_count.json")
    video = f"{_FOLDER_OF.get(task, '')}/{fields.text(row, 'video')}"
    item = Item(
        id=row.text("id"),
        question=fields.text(row, "question"),
        options=fields.options(row, "candidates"),
        media=(row.files.medium(VIDEO, video),),
        groups=fields.groups(row, "task"),
        cluster=video if row.has("video") else None,
    )
    # The answer is an option's text, even where that is a letter.
    lettered = zip(LETTERS, item.options, strict=False)
    gold = tuple(letter for letter, text in lettered if text.strip() == answer)
    return Case(item=item, kind="choice", gold=gold) if gold else fields.answered(item, answer)
