const INKS = ["#000000", "#d62728", "#1f77b4", "#2ca02c", "#ff7f0e", "#9467bd", "#8c564b", "#e377c2", "#7f7f7f", "#9a9b12", "#17becf", "#003f7f"];
const byId = (id) => document.getElementById(id);
const distinct = (name) => [...new Set(data.overall.points.map((point) => point[name]))];
const methods = distinct("method");
const sizes = distinct("colors").sort((a, b) => a - b);
const inkOf = (method) => INKS[methods.indexOf(method) % INKS.length];
const view = { method: methods[0], turn: 2.3, tilt: 0.4 };

// Text goes in as text, never as markup.
function add(parent, tag, attributes = {}, text = "") {
  const space = tag === "svg" ? "http://www.w3.org/2000/svg" : parent.namespaceURI;
  const element = parent.appendChild(document.createElementNS(space, tag));
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return element;
}

const colorsOf = (hex) => hex.match(/.{6}/g) ?? [];
const image = () => data.images[byId("image").selectedIndex];
const results = () => image().results.filter((result) => result.colors === sizes[byId("size").selectedIndex]);

function showResults() {
  byId("results").replaceChildren();
  const original = add(byId("results"), "figure");
  add(original, "img", { src: image().picture, alt: "original" });
  add(add(original, "figcaption"), "b", {}, "original");
  for (const result of results()) {
    const figure = add(byId("results"), "figure", { tabindex: 0, class: result.method === view.method ? "chosen" : "" });
    add(figure, "img", { src: result.picture, alt: result.method });
    const colors = colorsOf(result.palette);
    const strip = add(figure, "canvas", { width: colors.length, height: 1 }).getContext("2d");
    colors.forEach((color, at) => {
      strip.fillStyle = "#" + color;
      strip.fillRect(at, 0, 1, 1);
    });
    const caption = add(figure, "figcaption");
    add(caption, "b", {}, result.method + " ");
    add(caption, "small", {}, result.caption);
    figure.onfocus = () => {
      view.method = result.method;
      for (const other of byId("results").children) other.classList.toggle("chosen", other === figure);
      showCloud();
    };
  }
}

function showCloud() {
  const canvas = byId("cloud"), pen = canvas.getContext("2d");
  const [sinTurn, cosTurn, sinTilt, cosTilt] = [Math.sin(view.turn), Math.cos(view.turn), Math.sin(view.tilt), Math.cos(view.tilt)];
  const project = (color) => {
    const [r, g, b] = color.match(/../g).map((pair) => (parseInt(pair, 16) / 255 - 0.5) * canvas.height * 0.56);
    const away = r * sinTurn + b * cosTurn;
    return { color, x: canvas.width / 2 + r * cosTurn - b * sinTurn, y: canvas.height / 2 - g * cosTilt + away * sinTilt, depth: g * sinTilt + away * cosTilt };
  };
  pen.clearRect(0, 0, canvas.width, canvas.height);
  pen.lineWidth = 2;
  const corner = (bits) => project([4, 2, 1].map((bit) => (bits & bit ? "ff" : "00")).join(""));
  for (let bits = 0; bits < 8; bits++) {
    for (const bit of [4, 2, 1].filter((bit) => !(bits & bit))) {
      const [from, to] = [corner(bits), corner(bits | bit)];
      pen.strokeStyle = bits ? "#aaa" : "#" + to.color;
      pen.stroke(new Path2D(`M${from.x} ${from.y}L${to.x} ${to.y}`));
    }
  }
  const dots = (hex, radius, ringed) => {
    for (const dot of colorsOf(hex).map(project).sort((a, b) => a.depth - b.depth)) {
      pen.fillStyle = "#" + dot.color;
      pen.beginPath();
      pen.arc(dot.x, dot.y, radius, 0, 2 * Math.PI);
      pen.fill();
      if (ringed) pen.stroke();
    }
  };
  const { palette } = results().find((result) => result.method === view.method);
  pen.strokeStyle = "#fff";
  dots(image().cloud, 2.5, false);
  dots(palette, colorsOf(palette).length > 64 ? 5 : 9, true);
  byId("cloud-title").textContent = `Colours, with the palette of ${view.method}`;
}

function plot(points, name, title) {
  const svg = add(byId("plots"), "svg", { viewBox: "0 0 400 300", role: "img", "aria-label": title });
  const shown = points.filter((point) => point[name] > 0);
  const scale = (values, from, to) => {
    const [low, high] = [Math.log(Math.min(...values) / 1.2), Math.log(Math.max(...values) * 1.2)];
    return (value) => from + ((Math.log(value) - low) / (high - low)) * (to - from);
  };
  const x = scale(sizes, 50, 395), y = scale(shown.map((point) => point[name]), 270, 25);
  add(svg, "text", { x: 50, y: 14, "font-weight": "bold" }, shown.length ? title : `${title}: all 0`);
  for (const size of sizes) add(svg, "text", { x: x(size), y: 288, "text-anchor": "middle" }, size);
  for (let power = -5; power < 6; power++) {
    for (const value of [1, 2, 5].map((digit) => Number(`${digit}e${power}`))) {
      if (!(y(value) >= 25 && y(value) <= 270)) continue;
      add(svg, "path", { d: `M50 ${y(value)}H395`, stroke: "#e4e4e4" });
      add(svg, "text", { x: 45, y: y(value) + 4, "text-anchor": "end" }, value);
    }
  }
  for (const method of methods) {
    const own = shown.filter((point) => point.method === method).sort((a, b) => a.colors - b.colors);
    add(svg, "polyline", { points: own.map((point) => [x(point.colors), y(point[name])]).join(" "), fill: "none", stroke: inkOf(method) });
    for (const point of own) {
      const dot = add(svg, "circle", { cx: x(point.colors), cy: y(point[name]), r: 3, fill: inkOf(method) });
      add(dot, "title", {}, `${method}: ${point[name].toPrecision(4)}`);
    }
  }
}

function showPlots() {
  const { points } = byId("scope").selectedIndex ? data.overall : image();
  byId("plots").replaceChildren();
  plot(points, "mse", "MSE");
  plot(points, "delta_e", "ΔE");
  plot(points, "seconds", "Seconds");
}

function showTable(id, rows) {
  byId(id).replaceChildren();
  rows.forEach((cells, at) => {
    const row = add(byId(id), "tr", { class: cells[1] === rows[at + 1]?.[1] ? "" : "last" });
    for (const cell of cells) add(row, "td", {}, cell);
  });
}

function show() {
  showResults();
  showCloud();
  showPlots();
  showTable("table", image().table);
}

for (const { name } of data.images) add(byId("image"), "option", {}, name);
for (const size of sizes) add(byId("size"), "option", {}, size);
for (const method of methods) add(byId("legend"), "span", { style: `color: ${inkOf(method)}` }, `● ${method}`);
for (const id of ["image", "size", "scope"]) byId(id).onchange = show;
byId("cloud").onpointermove = (event) => {
  if (!event.buttons) return;
  view.turn -= event.movementX / 150;
  view.tilt += event.movementY / 150;
  showCloud();
};
showTable("overall", data.overall.table);
if (data.images.length === 1) for (const idle of [byId("scope"), byId("overall").parentNode]) idle.style.display = "none";
show();
