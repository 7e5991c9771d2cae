// The colours in the RGB cube, and the figures against the palette's size.
const INKS = ["#777777", "#d62728", "#1f77b4", "#2ca02c", "#ff7f0e", "#9467bd", "#8c564b", "#e377c2", "#c9a200", "#6b8e23", "#17becf", "#4b4bff"];
const METHODS = [...element("legend").children].map((entry) => entry.dataset.method);
const inkOf = (method) => INKS[METHODS.indexOf(method) % INKS.length];
const colorsOf = (hex) => hex.match(/.{6}/g) ?? [];
const angles = { turn: 2.3, tilt: 0.4 };

function showCloud(cloud, palette) {
  const canvas = element("cloud"), pen = canvas.getContext("2d");
  const [sinTurn, cosTurn, sinTilt, cosTilt] = [Math.sin(angles.turn), Math.cos(angles.turn), Math.sin(angles.tilt), Math.cos(angles.tilt)];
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
  pen.strokeStyle = "#fff";
  dots(cloud, 2.5, false);
  dots(palette, colorsOf(palette).length > 64 ? 5 : 9, true);
}

// An axis for these values, logarithmic if `log`, with its round ticks.
function axis(values, from, to, log) {
  const bend = log ? Math.log10 : Number;
  const [least, most] = [Math.min(...values), Math.max(...values)].map(bend);
  const margin = log ? 0.08 : (most - least) / 20 || 1;
  const [low, high] = [least - margin, most + margin];
  const round = Array.from({ length: 36 }, (_, at) => Number(`${[1, 2, 5][at % 3]}e${Math.floor(at / 3) - 5}`));
  let ticks = round.filter((value) => bend(value) >= low && bend(value) <= high);
  if (!log || ticks.length < 2) {
    const [first, last] = log ? [10 ** low, 10 ** high] : [low, high];
    const step = round.find((value) => value >= (last - first) / 7);
    ticks = Array.from({ length: 8 }, (_, at) => Number(((Math.ceil(first / step) + at) * step).toPrecision(6)));
    ticks = ticks.filter((value) => value <= last);
  }
  return { ticks, place: (value) => from + ((bend(value) - low) / (high - low)) * (to - from) };
}

function plot(points, name, title, log = true) {
  const svg = add(element("plots"), "svg", { viewBox: "0 0 340 290", role: "img", "aria-label": title });
  const shown = points.filter((point) => !log || point[name] > 0);
  const sizes = [...new Set(points.map((point) => point.colors))];
  const x = axis(sizes, 50, 335, true).place;
  const { place: y, ticks } = axis(shown.map((point) => point[name]), 265, 25, log);
  add(svg, "text", { x: 50, y: 14, "font-weight": "bold" }, shown.length ? title : `${title}: all 0`);
  for (const size of sizes) add(svg, "text", { x: x(size), y: 283, "text-anchor": "middle" }, size);
  for (const value of ticks) {
    add(svg, "path", { d: `M50 ${y(value)}H335`, stroke: "var(--faint)" });
    add(svg, "text", { x: 45, y: y(value) + 4, "text-anchor": "end" }, value);
  }
  for (const method of METHODS) {
    const own = shown.filter((point) => point.method === method).sort((a, b) => a.colors - b.colors);
    add(svg, "polyline", { points: own.map((point) => [x(point.colors), y(point[name])]).join(" "), fill: "none", stroke: inkOf(method) });
    for (const point of own) {
      const dot = add(svg, "circle", { cx: x(point.colors), cy: y(point[name]), r: 3, fill: inkOf(method) });
      add(dot, "title", {}, `${method}: ${point[name].toPrecision(4)}`);
    }
  }
}

function showPlots(points) {
  element("plots").replaceChildren();
  plot(points, "score", "Perceptual score", false);
  plot(points, "mse", "MSE");
  plot(points, "delta_e", "ΔE");
  plot(points, "seconds", "Seconds");
  for (const entry of element("legend").children) {
    entry.style.setProperty("--own", inkOf(entry.dataset.method));
    entry.hidden = !points.some((point) => point.method === entry.dataset.method);
  }
}
