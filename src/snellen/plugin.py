"""What another package needs to add a benchmark or a model. docs/extending.md has examples."""

from snellen.answers.kind import AnswerCell, Display, Kind
from snellen.asking.strategy import Strategy, Task, follow_up
from snellen.benchmarks.benchmark import STANDARD, Benchmark, Wanted
from snellen.core.call import Reply, Request, Usage
from snellen.core.errors import CallFailed, ModelStopped
from snellen.core.image import Image
from snellen.core.item import Case, Dataset, Item
from snellen.core.medium import Medium
from snellen.core.model import Model, ModelCard, ModelSpec
from snellen.core.protocol import Metric, Prompt, Protocol
from snellen.core.result import Reading
from snellen.media.picture import prepare
from snellen.media.registry import MediumType
from snellen.stats.aggregators import Aggregator
from snellen.trackers.points import Point
from snellen.trackers.tracker import Tracker

__all__ = [
    "STANDARD",
    "Aggregator",
    "AnswerCell",
    "Benchmark",
    "CallFailed",
    "Case",
    "Dataset",
    "Display",
    "Image",
    "Item",
    "Kind",
    "Medium",
    "MediumType",
    "Metric",
    "Model",
    "ModelCard",
    "ModelSpec",
    "ModelStopped",
    "Point",
    "Prompt",
    "Protocol",
    "Reading",
    "Reply",
    "Request",
    "Strategy",
    "Task",
    "Tracker",
    "Usage",
    "Wanted",
    "follow_up",
    "prepare",
]
