"""The built-in benchmark that needs no download: pictures and questions drawn from a seed."""

from snellen.benchmarks.eyechart.items import VERSION, draw, image_named

__all__ = ["VERSION", "draw", "image_named"]
