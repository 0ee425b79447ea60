"""The requests that wait for a worker, and which worker gets which."""

import asyncio
from collections import deque
from dataclasses import dataclass, field

from snellen.core.call import Reply, Request

MAX_WAITING = 16
"""When more requests than this wait for one image's worker, an idle one helps out."""


@dataclass(eq=False, slots=True)
class PendingRequest:
    request: Request
    reply: asyncio.Future[Reply]
    suspect: bool = False
    """A worker died while it held this request."""

    @property
    def image(self) -> object:
        """The key by which requests are grouped. A request without an image has its own."""
        images = self.request.images
        return images[-1].digest if images else self  # Examples come first, and all share them.


@dataclass(eq=False, slots=True)
class WorkerQueue:
    """The requests that one worker is answering."""

    capacity: int
    requests: set[PendingRequest] = field(default_factory=set)
    images: deque[object] = field(default_factory=lambda: deque(maxlen=4 * MAX_WAITING))
    """Its most recent images. Further requests about them go to this worker."""


class Backlog:
    def __init__(self) -> None:
        self.queues: list[WorkerQueue] = []
        self._by_image: dict[object, deque[PendingRequest]] = {}
        self._suspects: deque[PendingRequest] = deque()

    def add(self, pending: PendingRequest) -> None:
        if pending.suspect:
            self._suspects.append(pending)
        else:
            self._by_image.setdefault(pending.image, deque()).append(pending)

    def take(self, queue: WorkerQueue, fair_share: int) -> PendingRequest | None:
        """Return the worker's next request. A suspect runs alone, to see if it causes the crash."""
        if len(queue.requests) >= queue.capacity or any(each.suspect for each in queue.requests):
            return None
        if self._suspects:
            return None if queue.requests else self._suspects.popleft()
        image = self._image_for(queue, fair_share)
        if image is None:
            return None
        if image not in queue.images:
            queue.images.append(image)
        pending = self._by_image[image].popleft()
        if not self._by_image[image]:
            del self._by_image[image]
        return pending

    def _image_for(self, queue: WorkerQueue, fair_share: int) -> object:
        own = next((image for image in queue.images if image in self._by_image), None)
        if own is not None or len(queue.requests) >= fair_share:
            return own
        unclaimed = (i for i in self._by_image if not any(i in each.images for each in self.queues))
        overloaded = (i for i, requests in self._by_image.items() if len(requests) > MAX_WAITING)
        return next(unclaimed, None) or (None if queue.requests else next(overloaded, None))
