// The picture of a cut. The page holds the finest cut, whose regions are "leaves", numbered from
// 1. A region of any coarser cut is a run of consecutive leaves.
const [HEIGHT, WIDTH, CHANNELS] = data.shape;
const packed = ([red, green, blue, alpha = 255]) => red | (green << 8) | (blue << 16) | (alpha << 24);
const [OPAQUE, YELLOW, MAGENTA] = [[0, 0, 0], [255, 255, 0], [255, 0, 255]].map(packed);

let leaves; // The leaf of each pixel, or 0 where it is masked.
const pyramid = []; // The original's packed pixels, and then at half the size again and again.

async function inflated(id) {
  const { body } = await fetch(element(id).textContent);
  element(id).remove();
  return new Response(body.pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

async function loadPicture() {
  leaves = new Int32Array(await inflated("leaves"));
  // Each byte is the difference from the pixel to its left.
  const bytes = new Uint8Array(await inflated("original"));
  const pixels = new Int32Array(leaves.length);
  for (let y = 0, at = 0; y < HEIGHT; y++) {
    for (let x = 0; x < WIDTH; x++, at++) {
      let pixel = CHANNELS === 3 ? OPAQUE : 0;
      for (let channel = 0, byte = at * CHANNELS; channel < CHANNELS; channel++, byte++) {
        if (x) bytes[byte] += bytes[byte - CHANNELS];
        pixel |= bytes[byte] << (8 * channel);
      }
      pixels[at] = leaves[at] ? pixel : 0;
    }
  }
  pyramid.push({ pixels, width: WIDTH, height: HEIGHT });
}

// Means of 2 × 2 pixels, weighted by opacity, since dropping pixels would make moiré.
function halved({ pixels, width, height }) {
  const half = { width: Math.ceil(width / 2), height: Math.ceil(height / 2) };
  half.pixels = new Int32Array(half.width * half.height);
  for (let y = 0, at = 0; y < height; y += 2) {
    for (let x = 0; x < width; x += 2, at++) {
      let red = 0, green = 0, blue = 0, weight = 0;
      for (let part = 0; part < 4; part++) {
        const pixel = pixels[Math.min(y + (part >> 1), height - 1) * width + Math.min(x + (part & 1), width - 1)];
        const alpha = pixel >>> 24;
        red += alpha * (pixel & 255);
        green += alpha * ((pixel >> 8) & 255);
        blue += alpha * ((pixel >> 16) & 255);
        weight += alpha;
      }
      half.pixels[at] = (red / weight + 0.5) | ((green / weight + 0.5) << 8) | ((blue / weight + 0.5) << 16) | ((weight >> 2) << 24);
    }
  }
  return half;
}

// For each label from 1 its row of the table, and for each leaf its label and its mean colour.
function cutAt(count) {
  const cut = { count, rows: [0], labels: new Int32Array(data.most + 1), colors: new Int32Array(data.most + 1) };
  let first = 1;
  data.levels.forEach(([least, most, last], row) => {
    if (count < least || count > most) return;
    cut.labels.fill(cut.rows.length, first, last + 1);
    cut.colors.fill(packed(data.colors[row]), first, last + 1);
    cut.rows.push(row + 1);
    first = last + 1;
  });
  return cut;
}

// Only the pixels of the screen are painted, so a large image is as quick as a small one.
function paintCut({ pen, canvas: { width, height }, scale, corner }, { labels, colors }, view, chosen) {
  const sources = (length, start, size) =>
    Int32Array.from({ length }, (_, at) => Math.floor((at + 0.5 - start) / scale)).map((at) => (at < size ? at : -1));
  const [columns, rows] = [sources(width, corner[0], WIDTH), sources(height, corner[1], HEIGHT)];
  const level = Math.max(0, Math.round(-Math.log2(scale)));
  const means = view === "means" || view === "both";
  while (!means && pyramid.length <= level) pyramid.push(halved(pyramid.at(-1)));
  const [original, reduced] = [pyramid[0].pixels, pyramid[level]];
  const frame = pen.createImageData(width, height);
  const [pixels, shown] = [new Int32Array(frame.data.buffer), new Int32Array(width * height)];
  for (let y = 0; y < height; y++) {
    const row = rows[y];
    for (let x = 0, at = y * width; row >= 0 && x < width; x++, at++) {
      if (columns[x] < 0) continue;
      const source = row * WIDTH + columns[x], leaf = leaves[source];
      shown[at] = labels[leaf];
      if (!means) pixels[at] = reduced.pixels[(row >> level) * reduced.width + (columns[x] >> level)];
      // As in the saved picture, an opaque pixel stays opaque.
      else pixels[at] = original[source] >>> 24 === 255 ? colors[leaf] | OPAQUE : colors[leaf];
    }
  }
  const all = view === "boundaries" || view === "both";
  if (all || chosen) outline(pixels, shown, columns, rows, all, chosen || -1);
  pen.putImageData(frame, 0, 0);
}

// Lines are thin at any zoom, so that they hide no pixel from a close look.
function outline(pixels, shown, columns, rows, all, chosen) {
  const width = columns.length;
  for (let y = 0, at = 0; y < rows.length; y++) {
    const down = rows[y] >= 0 && rows[y + 1] >= 0 ? width : 0;
    for (let x = 0; x < width; x++, at++) {
      const across = x + 1 < width && columns[x] >= 0 && columns[x + 1] >= 0 ? 1 : 0;
      const own = shown[at], right = shown[at + across], below = shown[at + down];
      if (own === right && own === below) continue;
      if (own === chosen || right === chosen || below === chosen) pixels[at] = pixels[at + across] = pixels[at + down] = MAGENTA;
      else if (all && pixels[at] !== MAGENTA) pixels[at] = YELLOW;
    }
  }
}
