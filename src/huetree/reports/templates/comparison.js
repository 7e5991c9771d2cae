const SIDES = ["a", "b"];
// An image smaller than this opens enlarged.
const SMALL_SIDE = 256;

const image = () => data.images[element("image").value];
const means = () => data.means[image().group];
const chosenSize = () => Number(element("size").value);

// The result that a side shows, or else the original.
function shownAt(side) {
  const [method, colors] = [element(side).value, Number(element(`${side}-size`).value)];
  return image().results.find((result) => result.method === method && result.colors === colors) ?? image();
}

const viewer = new Viewer(paintPair);
const pictures = SIDES.map(() => Object.assign(new Image(), { onload: () => viewer.redraw() }));
let opened; // The image that the viewer is set up for.

function paintPair() {
  const { pen, canvas, scale, corner, size, pane } = viewer;
  const wipe = Math.round((canvas.width * element("wipe").value) / 100);
  const shift = pane.map((side, axis) => side * (viewer.panes[axis] - 1));
  const border = element("wipe").hidden ? shift : [wipe, 0];
  pen.clearRect(0, 0, canvas.width, canvas.height);
  // Taking the nearest pixel at an uneven scale would draw patterns in dither.
  pen.imageSmoothingEnabled = scale < 4 && !Number.isInteger(scale);
  pen.imageSmoothingQuality = "high";
  pictures.forEach((picture, side) => {
    const [left, top] = corner.map((start, axis) => start + side * shift[axis]);
    if (side) pen.clearRect(...border, canvas.width, canvas.height);
    pen.save();
    pen.beginPath();
    pen.rect(...(side ? border : [0, 0]), canvas.width, canvas.height);
    pen.clip();
    if (picture.complete && picture.naturalWidth) pen.drawImage(picture, left, top, size[0] * scale, size[1] * scale);
    pen.restore();
  });
  pen.fillStyle = "#fff";
  if (border[1]) pen.fillRect(0, border[1] - 1, canvas.width, 2);
  else pen.fillRect(border[0] - 1, 0, 2, canvas.height);
}

function arrange() {
  const beside = element("layout").value === "beside";
  const stacked = beside && viewer.canvas.clientWidth < viewer.canvas.clientHeight;
  viewer.panes = stacked ? [1, 2] : beside ? [2, 1] : [1, 1];
  element("stage").classList.toggle("stacked", stacked);
  element("wipe").hidden = beside;
  viewer.redraw();
}

function showPair() {
  SIDES.forEach((side, number) => {
    const menu = element(side);
    for (const option of menu.options) option.disabled = image().leftOut.includes(option.value);
    if (menu.selectedOptions[0].disabled) menu.value = image().results[0].method;
    element(`${side}-size`).disabled = !menu.value;
    const { picture, method, caption } = shownAt(side);
    if (pictures[number].src !== picture) pictures[number].src = picture;
    element(`${side}-caption`).textContent = `${side.toUpperCase()}: ${method ? `${method}, ${caption}` : "original"}`;
  });
  for (const button of element("results").querySelectorAll("button")) {
    button.ariaPressed = button.result === shownAt(button.value);
  }
  arrange();
  turnCloud([0, 0]);
}

function turnCloud([across, down]) {
  angles.turn -= across / 150;
  angles.tilt += down / 150;
  const { method, palette = "" } = shownAt("b");
  element("cloud-title").textContent = method ? `Colours, with the palette of ${method}` : "Colours";
  showCloud(image().cloud, palette);
}

function addResult(result) {
  const figure = add(element("results"), "figure");
  const name = result.method ?? "original";
  const thumbnail = add(figure, "img", { src: result.thumbnail ?? result.picture, alt: name });
  if (image().size[0] < SMALL_SIDE / 2) thumbnail.style.imageRendering = "pixelated";
  const colors = colorsOf(result.palette ?? "");
  const strip = add(figure, "canvas", { width: colors.length || 1, height: 1 }).getContext("2d");
  colors.forEach((color, at) => {
    strip.fillStyle = "#" + color;
    strip.fillRect(at, 0, 1, 1);
  });
  const caption = add(figure, "figcaption");
  add(caption, "b", {}, name);
  const buttons = add(caption, "span");
  for (const side of SIDES) {
    const letter = side.toUpperCase();
    const button = add(buttons, "button", { value: side, "aria-label": `Show ${name} as ${letter}` }, letter);
    button.result = result;
    button.onclick = () => {
      element(side).value = result.method ?? "";
      element(`${side}-size`).value = chosenSize();
      showPair();
      remember();
      viewer.canvas.focus({ preventScroll: true });
      element("stage").scrollIntoView({ block: "nearest" });
    };
  }
  add(caption, "p", { class: "note" }, result.caption ?? `${image().size.join(" × ")} pixels`);
}

// The order is a column's number from 1, and negative for the reverse. The best comes first.
function showTable(table, all, title) {
  const headings = [...table.tHead.rows[0].cells];
  const order = Number(element("sort").value);
  const figure = (cells, { dataset }) => Number(cells[dataset.cell].replaceAll(",", "").replace("inf", "Infinity"));
  const rows = all.filter((cells) => Number(cells[1]) === chosenSize());
  const sorted = headings[Math.abs(order) - 1];
  for (const heading of headings) heading.ariaSort = null;
  if (sorted) {
    const sign = Math.sign(order) * (sorted.dataset.better === "1" ? -1 : 1);
    sorted.ariaSort = sign > 0 ? "ascending" : "descending";
    rows.sort((a, b) => sign * (sorted.cellIndex ? figure(a, sorted) - figure(b, sorted) || 0 : a[0].localeCompare(b[0])));
  }
  table.caption.textContent = `${title}, at ${chosenSize()} colours`;
  table.tBodies[0].replaceChildren();
  for (const cells of rows) {
    const row = add(table.tBodies[0], "tr");
    add(row, "th", { scope: "row" }, cells[0]);
    for (const heading of headings.slice(1)) {
      const merit = (each) => heading.dataset.better * figure(each, heading);
      const best = heading.dataset.better !== "0" && rows.every((other) => merit(cells) >= merit(other));
      add(add(row, "td"), best ? "mark" : "span", {}, cells[heading.dataset.cell]);
    }
  }
}

function showFigures() {
  const { images, table } = means();
  const kind = data.means.length === 1 ? "" : image().group ? " that are partly transparent" : " that all methods take";
  showTable(element("table"), image().table, "This image");
  showTable(element("means"), table, `Mean of the ${images} images${kind}`);
  element("means").parentNode.hidden = element("scope").hidden = images === 1;
  showPlots((element("scope").value === "mean" ? means() : image()).points);
}

function show() {
  const { size, held, leftOut, results, thumbnail } = image();
  if (opened !== image()) {
    opened = image();
    const scale = Math.max(1, Math.floor((SMALL_SIDE * devicePixelRatio) / Math.max(...held)));
    Object.assign(viewer, { size: held, centre: held.map((side) => side / 2), scale: Math.min(scale, MOST_ZOOM), fitted: false });
  }
  element("cropped").hidden = !thumbnail;
  element("held").textContent = `${held.join(" × ")} of ${size.join(" × ")}`;
  element("left-out").hidden = !leftOut.length;
  element("left-out-names").textContent = leftOut.join(", ");
  element("results").replaceChildren();
  [image(), ...results.filter((result) => result.colors === chosenSize())].forEach(addResult);
  showPair();
  showFigures();
}

element("image").onchange = show;
element("size").onchange = () => {
  for (const side of SIDES) element(`${side}-size`).value = chosenSize();
  show();
};
for (const id of ["a", "b", "a-size", "b-size", "layout"]) element(id).onchange = showPair;
element("scope").onchange = showFigures;
element("wipe").oninput = () => viewer.redraw();
addEventListener("resize", arrange);
for (const heading of document.querySelectorAll("thead th")) {
  heading.onclick = () => {
    const order = heading.cellIndex + 1;
    element("sort").value = Number(element("sort").value) === order ? -order : order;
    showFigures();
    remember();
  };
}
element("cloud").onpointermove = (event) => void (event.buttons && turnCloud([event.movementX, event.movementY]));
element("cloud").onkeydown = (event) => {
  if (!(event.key in ARROWS) || event.altKey || event.metaKey) return;
  event.preventDefault();
  turnCloud(ARROWS[event.key].map((sign) => sign * 20));
};
openPage(show);
