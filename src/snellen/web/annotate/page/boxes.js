// The picture on which boxes are drawn, moved and resized.
"use strict";

const HANDLES = ["nw", "n", "ne", "e", "se", "s", "sw", "w"];
/** In screen pixels: a shorter drag is a click. */
const LEAST_DRAG = 4;

const within = (value, least, most) => Math.min(Math.max(value, least), most);
const areaOf = ([x1, y1, x2, y2]) => (x2 - x1) * (y2 - y1);

class BoxEditor extends ZoomPicture {
  /** `on` has drawn(corners), changed(id, corners) and picked(id or null). */
  constructor(src, alt, on) {
    super(src, { alt, wheel: true });
    this.on = on;
    this.objects = [];
    this.selected = null;
    this.dragging = false;
    this.frame.addEventListener("pointerdown", (event) => this.pans(event) || this.grab(event));
    this.frame.addEventListener("contextmenu", (event) => event.preventDefault());
  }

  get broken() {
    return this.image.complete && !this.image.naturalWidth;
  }

  pans(event) {
    return event.button > 0 || Boolean(labelKind()) || document.body.classList.contains("panning");
  }

  /** Each is { id, corners, label }. */
  show(objects, selected) {
    Object.assign(this, { objects, selected });
    if (!this.dragging) this.draw(objects);
  }

  draw(objects) {
    // Smaller boxes lie on top, so that each can be clicked.
    const order = (box) => (box.id === this.selected ? 1 : -areaOf(box.corners));
    this.setBoxes(objects.toSorted((a, b) => order(a) - order(b)));
  }

  boxElement(box) {
    const selected = !box.id || box.id === this.selected;
    const element = super.boxElement({ ...box, colour: selected ? "var(--gold)" : "#8fd3ff" });
    if (box.id && selected) {
      element.classList.add("selected");
      element.append(...HANDLES.map((side) => h("span.handle", { "data-side": side })));
    }
    return element;
  }

  grab(down) {
    if (!this.image.naturalWidth || this.dragging) return;
    const start = this.placeOf(down);
    const held = down.target.closest(".selected") && this.objects.find((o) => o.id === this.selected);
    const { side } = down.target.dataset;
    const cornersAt = ({ x, y }) => {
      const [dx, dy] = [x - start.x, y - start.y];
      if (!held) return this.tidy([start.x, start.y, x, y]);
      return side ? this.resized(held.corners, side, dx, dy) : this.moved(held.corners, dx, dy);
    };
    let corners = null;
    const ended = new AbortController();
    const listen = (name, run) => this.frame.addEventListener(name, run, { signal: ended.signal });
    const end = () => {
      ended.abort();
      this.dragging = false;
      this.draw(this.objects);
    };
    this.dragging = true;
    this.frame.setPointerCapture(down.pointerId);
    listen("pointermove", (event) => {
      const far = Math.hypot(event.clientX - down.clientX, event.clientY - down.clientY);
      if (!corners && far < LEAST_DRAG) return;
      corners = cornersAt(this.placeOf(event));
      this.draw([...this.objects.filter((each) => each.id !== held?.id), { ...held, corners }]);
    });
    listen("pointerup", () => {
      end();
      if (!corners) this.on.picked(side ? held.id : this.objectAt(start));
      else if (areaOf(corners) > 0) held ? this.on.changed(held.id, corners) : this.on.drawn(corners);
    });
    listen("pointercancel", end);
    listen("keydown", (event) => event.key === "Escape" && end());
  }

  objectAt({ x, y }) {
    const holds = ({ corners: [x1, y1, x2, y2] }) => x1 <= x && x <= x2 && y1 <= y && y <= y2;
    const found = this.objects.filter(holds).sort((a, b) => areaOf(a.corners) - areaOf(b.corners));
    return found[0]?.id ?? null;
  }

  moved([x1, y1, x2, y2], dx, dy) {
    [dx, dy] = [within(dx, -x1, 1 - x2), within(dy, -y1, 1 - y2)];
    return this.tidy([x1 + dx, y1 + dy, x2 + dx, y2 + dy]);
  }

  resized([x1, y1, x2, y2], side, dx, dy) {
    const by = (edge, step) => (side.includes(edge) ? step : 0);
    return this.tidy([x1 + by("w", dx), y1 + by("n", dy), x2 + by("e", dx), y2 + by("s", dy)]);
  }

  /** In order, and inside the picture. */
  tidy(corners) {
    const [a, b, c, d] = corners.map((value) => Number(within(value, 0, 1).toFixed(6)));
    return [Math.min(a, c), Math.min(b, d), Math.max(a, c), Math.max(b, d)];
  }

  /** Screen pixels as shares of the picture. */
  shares(right, down) {
    const { width, height } = this.stage.getBoundingClientRect();
    return [right / width, down / height];
  }

  boxInView() {
    const [{ x, y }, [dx, dy]] = [this.centre, this.shares(40, 40)];
    return this.tidy([x - dx, y - dy, x + dx, y + dy]);
  }
}
