const MOST_ZOOM = 64;
const THINNEST = 8; // A long strip that fitted would vanish.
const KEY_STEP = 40; // CSS pixels
const CLICK_SLACK = 5; // A pointer that moves fewer CSS pixels than this has clicked.
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

// Only the browser knows how it rounded a length. Safari does not tell, and an emulated phone errs.
function screenPixels(length, told) {
  return Math.abs(told - length * devicePixelRatio) < 2 ? told : Math.round(length * devicePixelRatio);
}

// Zoom and pan on the canvas, by mouse, touch and keyboard. `draw` paints it.
class Viewer {
  canvas = element("picture");
  pen = this.canvas.getContext("2d");
  size = [1, 1]; // The image's width and height.
  centre = [0, 0]; // The point of the image in the middle of a pane.
  scale = 1; // Pixels of the screen to one of the image.
  panes = [1, 1]; // Columns and rows of panes, which all show the same part.
  fitted = true;
  step = 1; // The image holds every so many pixels of the real one.
  onpoint = () => {};
  onpick = () => {};
  #pointers = new Map();
  #travel = 0;
  #frame = 0;

  constructor(draw) {
    this.draw = draw;
    const { canvas } = this;
    new ResizeObserver(([{ contentRect, devicePixelContentBoxSize: [exact] = [] }]) => {
      canvas.width = screenPixels(contentRect.width, exact?.inlineSize);
      canvas.height = screenPixels(contentRect.height, exact?.blockSize);
      this.#paint();
    }).observe(canvas);
    element("zoom-in").onclick = () => this.#stepZoom(1);
    element("zoom-out").onclick = () => this.#stepZoom(-1);
    element("fit").onclick = () => this.fit();
    element("actual").onclick = () => this.zoom(1);
    canvas.onkeydown = (event) => this.#press(event);
    canvas.addEventListener("wheel", (event) => this.#scroll(event), { passive: false });
    canvas.onpointerdown = (event) => {
      if (event.button) return;
      this.#travel = this.#pointers.size ? Infinity : 0;
      this.#pointers.set(event.pointerId, this.#place(event));
      canvas.setPointerCapture(event.pointerId);
    };
    canvas.onpointermove = (event) => this.#move(event);
    canvas.onpointerup = (event) => {
      const clicked = this.#pointers.delete(event.pointerId) && this.#travel < CLICK_SLACK;
      if (clicked) this.onpick(this.#pointAt(this.#place(event)));
    };
    canvas.onpointercancel = (event) => this.#pointers.delete(event.pointerId);
    canvas.onpointerleave = canvas.onblur = () => this.onpoint(null);
  }

  get pane() {
    return [this.canvas.width, this.canvas.height].map((side, axis) => Math.floor(side / this.panes[axis]));
  }

  // Where the image's corner lies in a pane. It is whole, so that pixels are not blended.
  get corner() {
    return this.pane.map((side, axis) => Math.round(side / 2 - this.centre[axis] * this.scale));
  }

  get fitting() {
    const whole = Math.min(MOST_ZOOM, ...this.pane.map((side, axis) => side / this.size[axis]));
    return Math.max(whole, Math.min(1, THINNEST / Math.min(...this.size)));
  }

  fit() {
    this.fitted = true;
    this.redraw();
  }

  // The place `anchor`, from the middle of a pane, keeps its point of the image.
  zoom(scale, anchor = [0, 0]) {
    this.#settle();
    const before = this.scale;
    this.scale = clamp(scale, Math.min(this.fitting, 1), MOST_ZOOM);
    this.fitted = false;
    this.pan(anchor.map((offset) => offset * (this.scale / before - 1)));
  }

  pan(shift) {
    this.#settle();
    this.fitted = false;
    this.centre = this.centre.map((at, axis) => clamp(at + shift[axis] / this.scale, 0.5, this.size[axis] - 0.5));
    this.redraw();
  }

  redraw() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#paint();
    });
  }

  #settle() {
    if (this.fitted) [this.scale, this.centre] = [this.fitting, this.size.map((side) => side / 2)];
  }

  #paint() {
    if (!this.canvas.width || !this.canvas.height) return;
    this.#settle();
    element("scale").value = `${Number(((100 * this.scale) / this.step).toFixed(this.scale < 0.1 ? 1 : 0))}%`;
    element("backdrop").style.clipPath = `path("${this.#outline(0)}${this.#outline(1)}")`;
    this.draw();
  }

  // The image's edge in the first or the last pane, in CSS pixels.
  #outline(last) {
    const [[left, right], [top, bottom]] = this.corner.map((start, axis) => {
      const side = this.pane[axis], shift = last * side * (this.panes[axis] - 1);
      return [start, start + this.size[axis] * this.scale].map((at) => (shift + clamp(at, 0, side)) / devicePixelRatio);
    });
    return `M${left} ${top}H${right}V${bottom}H${left}Z`;
  }

  // Powers of two, at which all pixels of the image have one size.
  #stepZoom(direction) {
    this.#settle();
    const round = direction > 0 ? Math.floor : Math.ceil;
    this.zoom(2 ** (round(Math.log2(this.scale)) + direction));
  }

  #place({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    return [clientX - box.left, clientY - box.top].map((offset) => (offset * this.canvas.width) / box.width);
  }

  #anchor(place) {
    return this.pane.map((side, axis) => (place[axis] % side) - side / 2);
  }

  #pointAt(place) {
    return this.corner.map((start, axis) => (Math.floor(place[axis]) + 0.5 - start) / this.scale);
  }

  #move(event) {
    const [from, to] = [this.#pointers.get(event.pointerId), this.#place(event)];
    if (!from) return this.onpoint(this.#pointAt(to));
    const distance = (a, b) => Math.hypot(a[0] - b[0], a[1] - b[1]);
    this.#travel = Math.max(this.#travel, distance(from, to) / devicePixelRatio);
    if (this.#travel < CLICK_SLACK) return;
    const other = [...this.#pointers.values()].find((place) => place !== from);
    this.#pointers.set(event.pointerId, to);
    this.pan(from.map((start, axis) => (start - to[axis]) / this.#pointers.size));
    if (!other) return;
    const middle = to.map((end, axis) => (end + other[axis]) / 2);
    this.zoom((this.scale * distance(to, other)) / (distance(from, other) || 1), this.#anchor(middle));
  }

  #scroll(event) {
    // Someone who is scrolling down the page must not be caught by the picture.
    const pageScrolls = document.documentElement.scrollHeight > innerHeight;
    if (pageScrolls && !event.ctrlKey && document.activeElement !== this.canvas) return;
    event.preventDefault();
    // A pinch on a trackpad arrives as small turns of the wheel with Ctrl.
    const doublings = clamp(-event.deltaY / (event.ctrlKey ? 60 : 200), -0.5, 0.5);
    this.zoom(this.scale * 2 ** doublings, this.#anchor(this.#place(event)));
  }

  #press(event) {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const { key } = event;
    const stride = event.shiftKey ? this.scale : KEY_STEP * devicePixelRatio;
    if (key in ARROWS) this.pan(ARROWS[key].map((sign) => sign * stride));
    else if (key === "+" || key === "=") this.#stepZoom(1);
    else if (key === "-") this.#stepZoom(-1);
    else if (key === "0") this.fit();
    else if (key === "1") this.zoom(1);
    else if (key === "Enter" || key === " ") this.onpick(this.centre);
    else return;
    event.preventDefault();
    this.#settle();
    this.onpoint(this.centre);
  }
}
