"""Read each picture from the marks painted on it, as a person would, and answer its question."""

import re
from collections import defaultdict, namedtuple
from io import BytesIO
from itertools import combinations, pairwise
from math import atan2, degrees, dist

import PIL.Image
import PIL.ImageChops
import PIL.ImageOps
import pytest

from snellen.benchmarks.builtin.eyechart import draw, finding, items
from snellen.benchmarks.builtin.eyechart.canvas import SIDE, Canvas
from snellen.benchmarks.builtin.eyechart.plan import POSITIONS, SIZES
from snellen.benchmarks.builtin.eyechart.things import KINDS, Thing

Text = namedtuple("Text", "text x y size box")
Seen = namedtuple("Seen", "kind colour x y size")


class Marks(Canvas):
    """A canvas that lists its marks in place of painting them."""

    def __init__(self, size, cell=0):
        self.size, self.cell, self.things, self.fills, self.dots = size, cell, [], [], []
        self.texts, self.boxes, self.lines, self.polygons, self.slices = [], [], [], [], []

    def text(self, at, text, colour, align="m", bold=False, size=0):
        (x, y), size = at, size or self.size
        width = Marks(size).width(text, bold=bold)
        left = x - width * {"l": 0, "m": 0.5, "r": 1}[align]
        descent = size / 3 if set(text) & set("gjpqyJQ") else 0
        box = (left, y - size / 2, left + width, y + size / 2 + descent)
        self.texts.append(Text(text, x, y, size, box))

    def box(self, box, colour, radius=0):
        self.boxes.append((box, colour))

    def line(self, points, colour, width):
        self.lines.append((list(points), colour))

    def polygon(self, points, colour):
        self.polygons.append(list(points))
        self.fills.append(colour)

    def disc(self, centre, radius, colour, start=0, end=360):
        if end - start < 360:
            self.slices.append((centre, radius, colour, start, end))
        elif colour == "#ffffff":
            self.dots.append(centre)


def note_thing(thing, marks, centre, size):
    marks.things.append(Seen(thing.kind, thing.colour, *centre, size))


@pytest.fixture(scope="module")
def painted():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(items, "Canvas", Marks)
        patch.setattr(Thing, "paint", note_thing)
        pairs = [(case, items.paint(-1, n)) for n, case in enumerate(draw(-1, 2520).cases)]
        for case, marks in pairs:
            if len(case.item.images) == 2:
                marks.after = items.paint(-1, int(case.item.id), "/after")
        return pairs


def rows_of(texts):
    rows = defaultdict(list)
    for text in sorted(texts, key=lambda text: (round(text.y), text.x)):
        rows[round(text.y)].append(text.text)
    return list(rows.values())


def read_legend(marks):
    """Each colour's name: the text just right of a square swatch."""
    return {
        colour: text.text
        for (left, top, right, bottom), colour in marks.boxes
        for text in marks.texts
        if abs(right - left - (bottom - top)) < 0.1
        and top < text.y < bottom
        and 0 < text.box[0] - right < 10
    }


def on_scale(marks, axis, position):
    """The value at a pixel position, going by the labels of the scale."""
    zero, hundred = (
        next(t for t in marks.texts if t.text == end)[1 + axis] for end in ("0", "100")
    )
    return round(100 * (position - zero) / (hundred - zero))


def written_near(marks, point):
    return int(min(marks.texts, key=lambda text: dist((text.x, text.y), point)).text)


def read_bars(marks, question):
    values = {}
    for name in (text for text in marks.texts[1:] if text.text.isalpha()):
        upright = name.y > SIDE - 35
        along, across = (1, 0) if upright else (0, 1)
        bar = [
            box
            for box, colour in marks.boxes
            if colour != marks.boxes[0][1]
            and box[across] + 10 < name[1 + across] < box[across + 2] - 10
            and box[along + 2] - box[along] > 2
        ]
        ((_, top, right, _),) = bar
        values[name.text] = on_scale(marks, along, top if upright else right)
        tip = (name.x, top) if upright else (right, name.y)
        assert written_near(marks, tip) == values[name.text]
    return values


def read_lines(marks, question):
    names, lines = read_legend(marks), {}
    for points, colour in marks.lines:
        periods = [
            max((t for t in marks.texts[1:] if t.x == x), key=lambda t: t.y) for x, _ in points
        ]
        line = {p.text: on_scale(marks, 1, y) for p, (_, y) in zip(periods, points, strict=True)}
        if not names:
            assert [written_near(marks, point) for point in points] == list(line.values())
            return line
        lines[names[colour]] = line
    if when := re.search(r" in (\w+)\?", question):
        return {name: line[when[1]] for name, line in lines.items()}
    return {name: [b - a for a, b in pairwise(line.values())] for name, line in lines.items()}


def read_pie(marks, question):
    names, values = read_legend(marks), {}
    for (x, y), radius, colour, start, end in marks.slices:
        sector = [
            text
            for text in marks.texts[1:]
            if (degrees(atan2(text.y - y, text.x - x)) - start) % 360 < end - start
        ]
        (inside,) = (text.text for text in sector if dist((text.x, text.y), (x, y)) < radius)
        (name,) = [names[colour]] if names else (t.text for t in sector if t.text != inside)
        values[name] = round((end - start) / 3.6)
        assert inside == f"{values[name]}%"
    assert sum(values.values()) == 100
    return values


def read_table(marks, question):
    headings, *rows = rows_of(marks.texts[1:])
    column = headings.index(re.search(r"the (\w+) column", question)[1])
    return {row[0]: int(row[column]) for row in rows}


def arrow_beside(marks, text):
    (arrow,) = (
        p for p in marks.polygons if abs(sum(y for _, y in p) / len(p) - text.y) < text.size
    )
    xs, ys = zip(*arrow, strict=True)
    middle = (min(xs) + max(xs)) / 2, (min(ys) + max(ys)) / 2
    # The tip is the only corner on an axis through the middle.
    offsets = [(round(x - middle[0], 3), round(y - middle[1], 3)) for x, y in arrow]
    ((dx, dy),) = (offset for offset in offsets if 0 in offset)
    return "Right" if dx > 0 else "Left" if dx < 0 else "Down" if dy > 0 else "Up"


def answers_on_sign(marks, question):
    if "word" in question:
        return [text.text.title() for text in marks.texts]
    if place := re.search(r"arrow for (\w+)", question):
        return [arrow_beside(marks, text) for text in marks.texts if text.text == place[1]]
    if town := re.search(r"away is (\w+)", question):
        return [km.removesuffix(" km") for name, km in rows_of(marks.texts) if name == town[1]]
    (heading,), numbers = rows_of(marks.texts)
    return numbers if heading.lower() in question else []


def nearest(texts, x, y):
    return min(texts, key=lambda text: dist((text.x, text.y), (x, y)))


def inside(mark, polygon):
    crossings = (
        mark.x < x0 + (x1 - x0) * (mark.y - y0) / (y1 - y0)
        for (x0, y0), (x1, y1) in pairwise(polygon)
        if (y0 > mark.y) != (y1 > mark.y)
    )
    return sum(crossings) % 2


def found_on_map(marks, question):
    words = re.findall(r"\w+", question)
    if "road" in words:
        towns = [text for text in marks.texts if text.text.isalpha()]
        shields = [text for text in marks.texts if text.text.isdigit()]
        return [
            (shield.text, shield)
            for road, _ in marks.lines
            if {road[0], road[-1]} <= set(marks.dots)
            and all(nearest(towns, *end).text in words for end in (road[0], road[-1]))
            for shield in shields
            if (shield.x, shield.y) in road
        ][:1]  # A road is two lines, one on the other.
    (name,) = (text for text in marks.texts if text.text == words[-1].upper())
    ((region, colour),) = (
        each for each in zip(marks.polygons, marks.fills, strict=True) if inside(name, each[0])
    )
    if "legend" in words:
        return [(read_legend(marks)[colour], name)]
    return [(text.text, text) for text in marks.texts if text != name and inside(text, region)]


def found_on_page(marks, question):
    stacked = [
        (a, b) for a, b in pairwise(marks.texts) if b.text.lstrip("$").isdigit() and a.y < b.y
    ]
    if "outlined" in question:
        ((left, top, right, bottom),) = (box for box, ink in marks.boxes if ink == "#d92525")
        return [(a.text, a) for a, b in stacked if left < b.x < right and top < b.y < bottom]
    words = re.findall(r"[\w$]+", question.lower())
    return [(b.text.lstrip("$"), b) for a, b in stacked if a.text.lower() in words[4:]] + [
        (a.text, a) for a, b in stacked if b.text in words
    ]


def found_in_park(marks, question):
    words, things = re.findall(r"\w+", question), marks.things
    if "many" in words:
        return [(str(sum(f"{thing.kind}s" in words for thing in things)), None)]
    if "nowhere" in words:
        return [(kind, None) for kind in set(KINDS) - {thing.kind for thing in things}]
    if "only" in words:
        return [(t.colour, t) for t in things if t.kind in words] + [
            (t.kind, t) for t in things if t.colour in words
        ]
    (anchor,) = (t for t in things if t.kind == next(word for word in words if word in KINDS))
    sides = {(-1, 0): "Left", (1, 0): "Right", (0, -1): "Above", (0, 1): "Below"}
    around = sorted(things, key=lambda t: dist((t.x, t.y), (anchor.x, anchor.y)))[1:5]
    beside = {
        sides[(t.x > anchor.x) - (t.x < anchor.x), (t.y > anchor.y) - (t.y < anchor.y)]: t
        for t in around
    }
    if "side" in words:
        (named,) = (thing for thing in things if thing.kind == words[-1])
        return [(side, thing) for side, thing in beside.items() if thing == named]
    return [(thing.kind, thing) for side, thing in beside.items() if side.lower() in words]


def found_in_pair(marks, question):
    if "number" in question:
        rows = zip(rows_of(marks.texts), rows_of(marks.after.texts), strict=True)
        return [(before[0], None) for before, after in rows if before != after]
    assert len(marks.things) - len(marks.after.things) == ("gone" in question)
    return [(thing.kind, thing) for thing in set(marks.things) - set(marks.after.things)]


FINDERS = {
    "map": found_on_map,
    "page": found_on_page,
    "search": found_in_park,
    "spatial": found_in_park,
    "pair": found_in_pair,
}
"""Each gives the answers, with the marks that tell them."""


def answers(family, marks, question):
    """Everything in the picture that answers the question, be it an option or not."""
    if family in FINDERS:
        return [answer for answer, _ in FINDERS[family](marks, question)]
    if family == "sign":
        return answers_on_sign(marks, question)
    read = {"bar": read_bars, "line": read_lines, "pie": read_pie, "table": read_table}[family]
    values = read(marks, question)
    words = re.findall(r"\w+", question)
    named = [values[word] for word in words if word in values]
    if re.search("[Ww]hat ", question):
        return [str(value) for value in named]
    rules = {
        "rises": lambda steps: min(steps) > 0,
        "falls": lambda steps: max(steps) < 0,
        "higher": lambda value: value > named[0],
        "highest|largest": lambda value: value == max(values.values()),
        "lowest|smallest": lambda value: value == min(values.values()),
        r"\d": lambda value: str(value) in words,
    }
    rule = next(rule for pattern, rule in rules.items() if re.search(pattern, question))
    return [name for name, value in values.items() if rule(value)]


def test_the_picture_gives_the_gold_answer_and_no_other(painted):
    for case, marks in painted:
        found = answers(case.item.groups["family"][0], marks, case.item.question)
        assert found == [case.item.options["ABCD".index(case.gold[0])]], case.where


def test_no_text_is_clipped_or_touches_another(painted):
    for case, marks in painted:
        for text in marks.texts:
            assert 4 <= min(text.box) < max(text.box) <= SIDE - 4, (case.where, text)
        for a, b in combinations(marks.texts, 2):
            gaps = [p.box[axis] - q.box[axis + 2] for p, q in ((a, b), (b, a)) for axis in (0, 1)]
            assert max(gaps) >= 2, (case.where, a, b)


def test_no_line_crosses_a_text(painted):
    charts = [(case, marks) for case, marks in painted if case.item.groups["family"] == ("line",)]
    assert charts
    for case, marks in charts:
        path = [
            (x0 + (x1 - x0) * step / 20, y0 + (y1 - y0) * step / 20)
            for points, _ in marks.lines
            for (x0, y0), (x1, y1) in pairwise(points)
            for step in range(21)
        ]
        assert path
        assert marks.texts
        for *_, (left, top, right, bottom) in marks.texts:
            assert not any(left < x < right and top < y < bottom for x, y in path), case.where


def test_all_text_but_titles_has_the_stated_size(painted):
    for case, marks in painted:
        titles = {"sign": 0, "map": 0, "page": 5}.get(case.item.groups["family"][0], 1)
        assert {str(text.size) for text in marks.texts[titles:]} <= set(case.item.groups["size"])


def test_the_detail_has_the_stated_size_and_position(painted):
    placed = [(case, marks) for case, marks in painted if "position" in case.item.groups]
    for case, marks in placed:
        groups = case.item.groups
        ((_, mark),) = FINDERS[groups["family"][0]](marks, case.item.question)
        position = POSITIONS[int(3 * mark.y / SIDE) * 3 + int(3 * mark.x / SIDE)]
        assert ((position,), (str(mark.size),)) == (groups["position"], groups["size"]), case.where
    assert len(placed) == 840


def test_no_thing_is_clipped_or_hides_another(painted):
    for case, marks in painted[:500]:
        for thing in marks.things:
            assert thing.size / 2 < min(thing[2:4]) <= max(thing[2:4]) < SIDE - thing.size / 2
        for a, b in combinations(marks.things, 2):
            assert max(abs(a.x - b.x), abs(a.y - b.y)) > (a.size + b.size) / 2, case.where


@pytest.mark.parametrize("kind", KINDS)
def test_size_is_a_things_longer_side(kind):
    canvas = Canvas(60)
    Thing(kind, "red").paint(canvas, (100, 100), 60)
    left, top, right, bottom = PIL.ImageOps.invert(PIL.Image.open(BytesIO(canvas.png()))).getbbox()
    assert max(right - left, bottom - top) == pytest.approx(60, abs=1)


def test_a_hunts_box_is_around_the_pixels_of_the_one_thing_described(monkeypatch):
    real = Thing.paint
    for n in range(35):
        plan_search, count = finding.plan_search(4, n), []
        whole = PIL.Image.open(BytesIO(finding.paint_search(4, n).png()))

        def paint_the_rest(thing, *where, sought=plan_search.sought, count=count):
            count.append(thing) if thing == sought else real(thing, *where)

        with monkeypatch.context() as patch:
            patch.setattr(Thing, "paint", paint_the_rest)
            rest = PIL.Image.open(BytesIO(finding.paint_search(4, n).png()))
        pixels = PIL.ImageChops.difference(whole, rest).getbbox()
        assert len(count) == (n % 5 != 4)
        assert pixels == (
            plan_search.box and pytest.approx([edge * SIDE for edge in plan_search.box], abs=1.5)
        )


@pytest.mark.parametrize("bold", [False, True])
@pytest.mark.parametrize("size", SIZES)
def test_size_is_the_height_of_capitals_and_digits_in_pixels(size, bold):
    canvas = Canvas(size)
    canvas.text((100, 100), "HE147", "black", bold=bold)
    ink = PIL.ImageOps.invert(PIL.Image.open(BytesIO(canvas.png())))
    _, top, _, bottom = ink.getbbox()
    assert bottom - top == size
