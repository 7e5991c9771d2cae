const { least, most } = data;
const PLOT = { left: 44, width: 268, bottom: 130, height: 122 };

let cut;
let hovered = 0; // The leaf under the pointer.
const pinned = () => (cut.labels[element("pin").value] ? Number(element("pin").value) : 0);
const chosenLabel = () => cut.labels[pinned() || hovered];

const viewer = new Viewer(() => cut && paintCut(viewer, cut, element("view").value, chosenLabel()));
Object.assign(viewer, { size: [WIDTH, HEIGHT], step: data.step });

const sigmaAt = (count) => data.sigmas[count - least];
const rounded = (value, digits) => String(Number(value.toPrecision(digits)));
const shareOf = (count) => Math.log(count / least) / (Math.log(most / least) || 1);
const countAt = (share) => Math.round(least * (most / least) ** share);
const plotted = (count) => [
  PLOT.left + PLOT.width * shareOf(count),
  PLOT.bottom - (PLOT.height * sigmaAt(count)) / (sigmaAt(least) || 1),
];

function showCut(asked) {
  const count = clamp(Math.round(asked) || least, least, most);
  cut = cutAt(count);
  element("count").value = count;
  element("slider").value = shareOf(count);
  element("slider").ariaValueText = `${count} ${data.noun}`;
  element("marker").setAttribute("transform", `translate(${plotted(count)})`);
  element("sigma").value = rounded(sigmaAt(count), 4);
  element("command").textContent = data.command.join(count);
  showRegion();
}

// The chosen region's heading and row, as --table writes them.
const regionTable = () => [`label,${data.table[0]}`, `${chosenLabel()},${data.table[cut.rows[chosenLabel()]]}`];

function showRegion() {
  const [names, values] = regionTable().map((line) => line.split(","));
  const row = Object.fromEntries(names.map((name, column) => [name, Number(values[column])]));
  const means = names.filter((name) => name.startsWith("mean_")).map((name) => rounded(row[name], Math.abs(row[name]) < 1e4 ? 6 : 9));
  const lines = {
    label: row.label,
    area: `${row.area.toLocaleString("en")} pixel${row.area === 1 ? "" : "s"}`,
    mean: means.join("; ") + (means.length < data.bands ? ` (${means.length} of ${data.bands} bands)` : ""),
    spread: rounded(row.spread, 6),
    centroid: `row ${row.centroid_row.toFixed(2)}, column ${row.centroid_column.toFixed(2)}`,
    box: `[${row.top}:${row.bottom}, ${row.left}:${row.right}]`,
  };
  for (const [id, line] of Object.entries(lines)) element(id).textContent = row.label ? line : "";
  const heading = pinned() ? "Pinned" : "Click to pin";
  if (element("pinned").textContent !== heading) element("pinned").textContent = heading;
  element("unpin").disabled = element("copy-figures").disabled = !pinned();
  viewer.redraw();
}

function leafAt(point) {
  const [x, y] = point?.map(Math.floor) ?? [-1, -1];
  return x >= 0 && x < WIDTH && y >= 0 && y < HEIGHT ? leaves[y * WIDTH + x] : 0;
}

function pin(leaf) {
  element("pin").value = leaf || "";
  showRegion();
  remember();
}

// A browser's own copy of a selection may turn a no-break space into a plain one.
function put(event, text) {
  event.clipboardData.setData("text/plain", text);
  event.preventDefault();
}

// Unlike navigator.clipboard, this also works on a page that is served without HTTPS.
function copy(button, source, text) {
  getSelection().selectAllChildren(source);
  addEventListener("copy", (event) => put(event, text), { once: true });
  button.textContent = document.execCommand("copy") ? "Copied" : "Copy it by hand";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function pressOnSlider(event) {
  const { count } = cut;
  const stride = event.shiftKey ? 10 : 1;
  const [up, down] = [count + stride, count - stride];
  const targets = { ArrowRight: up, ArrowUp: up, ArrowLeft: down, ArrowDown: down, PageUp: count * 2, PageDown: count >> 1 };
  if (!(event.key in targets) || event.altKey || event.metaKey) return;
  event.preventDefault();
  showCut(targets[event.key]);
}

function listen() {
  element("slider").oninput = ({ target }) => showCut(countAt(target.value));
  element("slider").onkeydown = pressOnSlider;
  element("slider").onkeyup = remember;
  element("count").onchange = ({ target }) => showCut(target.value || cut.count);
  element("view").onchange = () => viewer.redraw();
  element("plot").onclick = ({ clientX, currentTarget: plot }) => {
    const { x } = new DOMPoint(clientX).matrixTransform(plot.getScreenCTM().inverse());
    showCut(countAt((x - PLOT.left) / PLOT.width));
    remember();
  };
  viewer.onpoint = (point) => {
    const before = chosenLabel();
    hovered = leafAt(point);
    if (chosenLabel() !== before) showRegion();
  };
  viewer.onpick = (point) => {
    pin(leafAt(point));
    element("figures").scrollIntoView({ block: "nearest" });
  };
  element("unpin").onclick = () => {
    pin(0);
    viewer.canvas.focus();
  };
  addEventListener("keydown", ({ key }) => key === "Escape" && pin(0));
  const command = element("command");
  command.oncopy = (event) => command.contains(getSelection().focusNode) && put(event, command.textContent);
  element("copy").onclick = ({ target }) => copy(target, command, command.textContent);
  element("copy-figures").onclick = ({ target }) => copy(target, element("figures"), regionTable().join("\n"));
}

element("top").textContent = rounded(sigmaAt(least), 3);
element("curve").setAttribute("points", data.sigmas.map((_, step) => plotted(least + step)).join(" "));
loadPicture().then(() => {
  openPage(() => showCut(element("count").value || data.count));
  listen();
});
