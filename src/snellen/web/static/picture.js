// A picture that zooms and pans, with boxes on it. Needs dom.js.
"use strict";

/** The style that puts an element of the stage on these corners. */
function placed([x1, y1, x2, y2]) {
  const percent = (value) => `${100 * value}%`;
  return { left: percent(x1), top: percent(y1), width: percent(x2 - x1), height: percent(y2 - y1) };
}

/** An outline that fills the element of the box around it. */
function polygon(outline, [x1, y1, x2, y2]) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, shape] = [make("svg"), make("polygon")];
  svg.setAttribute("viewBox", [x1, y1, x2 - x1, y2 - y1].join(" "));
  svg.setAttribute("preserveAspectRatio", "none");
  shape.setAttribute("points", outline.flat().join(" "));
  svg.append(shape);
  return svg;
}

/**
 * `element` goes into the page. `stage` is always exactly the picture, so whatever is placed in it
 * by percent stays on its pixels. Places and boxes run from 0 to 1 of the upright picture.
 * A subclass overrides `pans` to take drags for itself, and `boxElement` to add handles.
 */
class ZoomPicture {
  /** Null on a page that needs this key for itself. */
  static fitKey = "0";

  /** With `wheel` the wheel always zooms; otherwise only with Ctrl, or once the picture has focus. */
  constructor(src, { alt = "", wheel = false } = {}) {
    this.zoom = 1;
    this.centre = { x: 0.5, y: 0.5 };
    this.image = src ? h("img", { src, alt, draggable: "false" }) : null;
    this.boxes = h("div.zoom-boxes");
    this.stage = h("div.zoom-stage", { class: src ? null : "blank" }, this.image, this.boxes);
    this.level = h(
      "button",
      {
        type: "button",
        title: ZoomPicture.fitKey ? `Fit (${ZoomPicture.fitKey})` : "Fit",
        onclick: () => this.fit(),
      },
      "Fit",
    );
    const step = (sign, label, factor) =>
      h(
        "button",
        { type: "button", "aria-label": label, onclick: () => this.zoomBy(factor) },
        sign,
      );
    this.frame = h(
      "div.zoom-frame",
      { tabindex: 0, "aria-label": "Picture: + and - zoom" },
      this.stage,
    );
    this.tools = h(
      "div.zoom-tools",
      step("−", "Zoom out", 1 / 1.5),
      this.level,
      step("+", "Zoom in", 1.5),
    );
    this.element = h("div.zoom", this.frame, this.tools);

    this.image?.addEventListener("load", () => this.layOut());
    new ResizeObserver(() => this.layOut()).observe(this.frame);
    this.frame.addEventListener("pointerdown", (event) => this.pans(event) && this.drag(event));
    this.frame.addEventListener("keydown", (event) => this.press(event));
    const turn = (event) => {
      if (!(wheel || event.ctrlKey || document.activeElement === this.frame)) return;
      event.preventDefault();
      const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
      this.zoomBy(Math.exp(-pixels / 300), this.placeOf(event));
    };
    this.frame.addEventListener("wheel", turn, { passive: false });
  }

  /** In the picture's own pixels. Without a picture, boxes are drawn on a blank sheet. */
  get size() {
    return { width: this.image?.naturalWidth || 1200, height: this.image?.naturalHeight || 800 };
  }

  /** Screen pixels for one of the picture's, when all of it shows. */
  get fitted() {
    const { width, height } = this.size;
    return Math.min(this.frame.clientWidth / width, this.frame.clientHeight / height, 4) || 1;
  }

  /** Where a pointer event is on the picture. Outside it, x or y is below 0 or above 1. */
  placeOf(event) {
    const { left, top, width, height } = this.stage.getBoundingClientRect();
    return { x: (event.clientX - left) / width, y: (event.clientY - top) / height };
  }

  /** Each is { corners: [x1, y1, x2, y2], label, colour, gold, region, outline: [[x, y], ...] }. */
  setBoxes(boxes) {
    setChildren(
      this.boxes,
      boxes.map((box) => this.boxElement(box)),
    );
    this.keepLabelsInside();
  }

  /** Moves each label that the picture's edge would cut off. */
  keepLabelsInside() {
    const labels = [...this.boxes.querySelectorAll(".box-label")];
    for (const label of labels) label.style.translate = "";
    const areas = [this.frame, this.stage].map((each) => each.getBoundingClientRect());
    const shift = (place, start, end) =>
      Math.max(Math.min(...areas.map((area) => area[start])) + 2 - place[start], 0) ||
      Math.min(Math.max(...areas.map((area) => area[end])) - 2 - place[end], 0);
    labels
      .map((label) => label.getBoundingClientRect())
      .forEach((place, n) => {
        const [right, down] = [shift(place, "left", "right"), shift(place, "top", "bottom")];
        // A point's label goes to its other side, since it would hide the point.
        const flips = down < 0 && labels[n].parentElement.matches(".point");
        if (place.width) labels[n].style.translate = `${right}px ${flips ? -place.height - 16 : down}px`;
      });
  }

  boxElement({ corners, label, colour, gold, region, outline }) {
    const style = {
      ...placed(corners),
      "--colour": colour ?? (gold ? "var(--gold)" : "var(--series-1)"),
    };
    const point = corners[0] === corners[2] && corners[1] === corners[3];
    const names = [gold && "gold", point && "point", outline && "polygon", region && "region"];
    return h(
      "div.box",
      { style, class: names.filter(Boolean).join(" ") },
      outline ? polygon(outline, corners) : null,
      label ? h("span.box-label", label) : null,
    );
  }

  /** The place `around` stays where it is on the screen. */
  zoomBy(factor, around = this.centre) {
    const zoom = Math.min(Math.max(this.zoom * factor, 1), Math.max(32 / this.fitted, 1));
    const kept = this.zoom / zoom;
    this.centre = {
      x: around.x + (this.centre.x - around.x) * kept,
      y: around.y + (this.centre.y - around.y) * kept,
    };
    this.zoom = zoom;
    this.layOut();
  }

  zoomTo([x1, y1, x2, y2]) {
    this.zoom = 1;
    this.centre = { x: (x1 + x2) / 2, y: (y1 + y2) / 2 };
    this.zoomBy(Math.min(0.4 / Math.max(x2 - x1, y2 - y1), 12));
  }

  fit() {
    this.zoomBy(0);
  }

  /** By screen pixels. */
  panBy(right, down) {
    const { width, height } = this.stage.getBoundingClientRect();
    this.centre = { x: this.centre.x - right / width, y: this.centre.y - down / height };
    this.layOut();
  }

  /** Whether this pointerdown starts to move the picture. */
  pans(event) {
    return event.button < 2;
  }

  drag(down) {
    let last = down;
    const ended = new AbortController();
    const move = (event) => {
      this.panBy(event.clientX - last.clientX, event.clientY - last.clientY);
      last = event;
    };
    this.frame.setPointerCapture(down.pointerId);
    this.frame.addEventListener("pointermove", move, { signal: ended.signal });
    this.frame.addEventListener("lostpointercapture", () => ended.abort(), { once: true });
  }

  press(event) {
    if (isTyping(event)) return;
    const factor = { "+": 1.5, "=": 1.5, "-": 1 / 1.5, [ZoomPicture.fitKey]: 0 }[event.key];
    if (factor === undefined) return;
    event.stopPropagation();
    this.zoomBy(factor);
  }

  layOut() {
    const { clientWidth, clientHeight } = this.frame;
    if (!clientWidth || !clientHeight) return;
    const scale = this.fitted * this.zoom;
    const [width, height] = [this.size.width * scale, this.size.height * scale];
    const inView = (centre, half) =>
      half >= 0.5 ? 0.5 : Math.min(Math.max(centre, half), 1 - half);
    this.centre = {
      x: inView(this.centre.x, clientWidth / width / 2),
      y: inView(this.centre.y, clientHeight / height / 2),
    };
    Object.assign(this.stage.style, {
      width: `${width}px`,
      height: `${height}px`,
      left: `${clientWidth / 2 - this.centre.x * width}px`,
      top: `${clientHeight / 2 - this.centre.y * height}px`,
    });
    this.element.style.setProperty("--aspect", this.size.width / this.size.height);
    this.element.classList.toggle("zoomed", this.zoom > 1);
    this.element.classList.toggle("pixelated", scale >= 3);
    this.level.textContent = this.zoom > 1 ? `${this.zoom.toFixed(1)}×` : "Fit";
    this.keepLabelsInside();
  }
}
