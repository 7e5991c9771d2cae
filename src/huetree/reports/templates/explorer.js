// The page holds the finest cut, whose regions are "leaves", numbered from 1. A region of any
// coarser cut is a run of consecutive leaves.
"use strict";

const element = (id) => document.getElementById(id);
const data = JSON.parse(element("data").textContent);
const { least, most, figures } = data;
const canvas = element("picture");
const context = canvas.getContext("2d");
const PLOT = { left: 44, width: 268, bottom: 130, height: 122 };
const packed = (channels) => new Uint32Array(Uint8ClampedArray.from(channels).buffer)[0];
const YELLOW = packed([255, 255, 0, 255]);
const MAGENTA = packed([255, 0, 255, 255]);

// The count at which each leaf comes to start a region.
const births = new Array(least).fill(least);
data.splits.forEach((label, step) => births.splice(label, 0, least + step + 1));

let leaves; // The leaf of each pixel, or 0 where it is masked.
let original; // The pixels, each packed in one number.
let runs; // For each label, its leaves from 0.
let labels; // For each leaf, its label.
let count = data.count;
let hovered = 0; // The leaf under the pointer.

const text = (value) => Number(value.toPrecision(4)).toLocaleString("en", { maximumSignificantDigits: 4 });
const sum = (run, value) => run.reduce((total, leaf) => total + value(leaf), 0);
const areaOf = (run) => sum(run, (leaf) => figures.area[leaf]);
const meanOf = (run, value) => sum(run, (leaf) => figures.area[leaf] * value(leaf)) / areaOf(run);
const sigmaAt = (level) => data.sigmas[level - least];
const totalArea = areaOf([...births.keys()]);

const shareOf = (level) => Math.log(level / least) / (Math.log(most / least) || 1);
const levelAt = (share) => Math.round(least * (most / least) ** share);
const pointAt = (level) => [
  PLOT.left + PLOT.width * shareOf(level),
  PLOT.bottom - (PLOT.height * sigmaAt(level)) / (sigmaAt(least) || 1),
];

function cut(level) {
  count = Math.min(Math.max(Math.round(level) || least, least), most);
  runs = [[]];
  labels = new Int32Array(most + 1);
  births.forEach((birth, leaf) => {
    if (birth <= count) runs.push([]);
    runs.at(-1).push(leaf);
    labels[leaf + 1] = runs.length - 1;
  });
  const [x, y] = pointAt(count);
  element("marker").setAttribute("transform", `translate(${x} ${y})`);
  element("count").value = count;
  element("sigma").textContent = text(sigmaAt(count));
  element("command").textContent = data.command.join(` -n ${count} `);
  paint();
  describe();
}

function paint() {
  const view = element("view").value;
  const frame = context.createImageData(canvas.width, canvas.height);
  const pixels = new Uint32Array(frame.data.buffer);
  pixels.set(original);
  if (view === "means" || view === "both") {
    const colors = Uint32Array.from(runs, (run) =>
      packed([0, 1, 2, 3].map((channel) => meanOf(run, (leaf) => data.colors[leaf][channel] ?? 255))),
    );
    for (let at = 0; at < pixels.length; at++) {
      if (leaves[at]) pixels[at] = colors[labels[leaves[at]]];
    }
  }
  outline(pixels, view === "boundaries" || view === "both", labels[hovered] || -1);
  context.putImageData(frame, 0, 0);
}

function outline(pixels, all, chosen) {
  const { width, height } = canvas;
  for (let y = 0, at = 0; y < height; y++) {
    for (let x = 0; x < width; x++, at++) {
      const own = labels[leaves[at]];
      const right = x + 1 < width ? labels[leaves[at + 1]] : own;
      const below = y + 1 < height ? labels[leaves[at + width]] : own;
      if (own === right && own === below) continue;
      if (own === chosen || right === chosen || below === chosen) pixels[at] = MAGENTA;
      else if (all) pixels[at] = YELLOW;
    }
  }
}

// A region's error is that of its leaves, and what each split inside it gained.
function spreadOf(run) {
  const gain = (birth) => (birth > count ? sigmaAt(birth - 1) ** 2 - sigmaAt(birth) ** 2 : 0);
  const error = (leaf) => figures.area[leaf] * figures.spread[leaf] ** 2 + totalArea * gain(births[leaf]);
  return Math.sqrt(sum(run, error) / areaOf(run));
}

function describe() {
  const label = labels[hovered];
  const run = runs[label];
  const mean = (column) => meanOf(run, (leaf) => column[leaf]);
  const extent = (first, last) =>
    `${Math.min(...run.map((leaf) => first[leaf]))}:${Math.max(...run.map((leaf) => last[leaf]))}`;
  const lines = {
    label: () => label,
    area: () => `${areaOf(run).toLocaleString("en")} pixels`,
    mean: () => data.means.map((band) => text(mean(band))).join("; "),
    spread: () => text(spreadOf(run)),
    centroid: () => `row ${mean(figures.centroid_row).toFixed(1)}, column ${mean(figures.centroid_column).toFixed(1)}`,
    box: () => `[${extent(figures.top, figures.bottom)}, ${extent(figures.left, figures.right)}]`,
  };
  for (const [id, line] of Object.entries(lines)) element(id).textContent = label ? line() : "";
}

function hover(leaf) {
  const changed = labels[leaf] !== labels[hovered];
  hovered = leaf;
  if (changed) {
    paint();
    describe();
  }
}

function slideTo(level) {
  cut(level);
  element("slider").value = shareOf(count);
}

function listen() {
  element("slider").oninput = (event) => cut(levelAt(event.target.value));
  element("count").onchange = (event) => slideTo(event.target.value);
  element("view").onchange = paint;
  element("plot").onclick = (event) => {
    const box = element("plot").getBoundingClientRect();
    const x = ((event.clientX - box.left) / box.width) * element("plot").viewBox.baseVal.width;
    slideTo(levelAt((x - PLOT.left) / PLOT.width));
  };
  canvas.onpointermove = canvas.onpointerdown = (event) => {
    const box = canvas.getBoundingClientRect();
    const x = Math.floor(((event.clientX - box.left) / box.width) * canvas.width);
    const y = Math.floor(((event.clientY - box.top) / box.height) * canvas.height);
    hover(leaves[y * canvas.width + x] ?? 0);
  };
  canvas.onmouseleave = () => hover(0);
}

async function start() {
  const image = element("original");
  const compressed = Uint8Array.from(atob(data.labels), (letter) => letter.charCodeAt(0));
  const stream = new Response(compressed).body.pipeThrough(new DecompressionStream("deflate"));
  leaves = new Int32Array(await new Response(stream).arrayBuffer());
  [canvas.width, canvas.height] = [image.naturalWidth, image.naturalHeight];
  canvas.style.setProperty("--aspect", canvas.width / canvas.height);
  if (canvas.clientWidth > 2 * canvas.width) canvas.style.imageRendering = "pixelated";
  context.drawImage(image, 0, 0);
  original = new Uint32Array(context.getImageData(0, 0, canvas.width, canvas.height).data.buffer);
  element("top").textContent = text(sigmaAt(least));
  element("curve").setAttribute("points", data.sigmas.map((_, step) => pointAt(least + step)).join(" "));
  listen();
  slideTo(count);
}

const ready = new Promise((loaded) => addEventListener("load", loaded)).then(start);
