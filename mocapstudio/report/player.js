// Plays the worst cases: each method's skeleton over the original's, on a 2D canvas.
"use strict";
const data = JSON.parse(document.getElementById("replays").textContent);
const player = document.getElementById("player");
const part = (name) => player.querySelector(`.${name}`);
const canvas = player.querySelector("canvas"), pen = canvas.getContext("2d");
const chooser = part("case"), scrubber = part("scrub"), playButton = part("play");
const UNSEEN = -32768, DASHES = [[], [7, 3], [2, 3], [9, 3, 2, 3]];
const camera = { yaw: 0.6, pitch: 0.2, zoom: 1 };
let replay, shownCase, figures, centres, radius, time = 0, lastTick = null;

// [frame][node] of [x, y, z] with Y up, or null for a marker that was not seen.
function unpacked({ steps, step }, nodes) {
  const bytes = new DataView(Uint8Array.from(atob(steps), (c) => c.charCodeAt(0)).buffer);
  const point = (n) => [0, 1, 2].map((axis) => bytes.getInt16(6 * n + 2 * axis, true));
  return Array.from({ length: bytes.byteLength / 6 / nodes }, (_, frame) =>
    Array.from({ length: nodes }, (_, node) => {
      const p = point(frame * nodes + node);
      return p[0] === UNSEEN ? null : p.map((value) => value * step);
    }));
}

const distance = (a, b) => (a && b ? Math.hypot(a[0] - b[0], a[1] - b[1], a[2] - b[2]) : 0);
const mean = (points) => [0, 1, 2].map((i) => points.reduce((sum, p) => sum + p[i], 0) / (points.length || 1));

function element(tag, parent, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function open(number) {
  shownCase = data.cases[number];
  replay = data.replays[shownCase.replay];
  chooser.value = number;
  part("legend").replaceChildren();
  figures = replay.motions.map((motion, index) => {
    const { label, colour } = data.methods[replay.methods[index]];
    const row = element("label", part("legend"));
    const checked = index < 2 || replay.methods[index] === shownCase.method;
    const box = element("input", row, { type: "checkbox", checked, onchange: draw });
    element("span", row, { className: "dot" }).style.background = colour;
    element("span", row, { className: "name", textContent: label });
    const frames = unpacked(motion, replay.parents.length);
    return { box, colour, frames, method: replay.methods[index], error: element("output", row) };
  });
  const seen = figures[0].frames.map((nodes) => nodes.filter(Boolean));
  const middles = seen.map((nodes) => [0, 1, 2].map((i) => {
    const values = nodes.map((p) => p[i]);
    return values.length ? (Math.min(...values) + Math.max(...values)) / 2 : 0;
  }));
  centres = middles.map((_, frame) => mean(middles.slice(Math.max(frame - 12, 0), frame + 13)));
  radius = seen.reduce((most, nodes, f) => Math.max(most, ...nodes.map((p) => distance(p, centres[f]))), 0) || 1;
  Object.assign(scrubber, { min: replay.first, max: replay.first + seen.length - 1 });
  part("keys").replaceChildren();
  for (const key of replay.keys) {
    element("i", part("keys")).style.left = `${(100 * (key - replay.first)) / (seen.length - 1)}%`;
  }
  setPlaying(false);
  time = shownCase.frame - replay.first;
  draw();
}

function projection(centre, width, height) {
  const [sinY, cosY, sinP, cosP] = [camera.yaw, camera.pitch].flatMap((a) => [Math.sin(a), Math.cos(a)]);
  const away = 5 * radius, focal = (camera.zoom * 0.48 * Math.min(width, height) * away) / radius;
  return (point) => {
    const [x, y, z] = point.map((value, i) => value - centre[i]);
    const ahead = x * sinY + z * cosY, depth = away - ahead * cosP - y * sinP;
    const scale = focal / Math.max(depth, 0.1 * radius);
    return [width / 2 + scale * (x * cosY - z * sinY), height / 2 - scale * (y * cosP - ahead * sinP)];
  };
}

function stroke(segments, colour, width, dashes = []) {
  Object.assign(pen, { strokeStyle: colour, lineWidth: width, lineCap: dashes.length ? "butt" : "round" });
  pen.setLineDash(dashes);
  pen.beginPath();
  for (const [from, to] of segments) {
    pen.moveTo(...from);
    pen.lineTo(...to);
  }
  pen.stroke();
}

function drawFloor(project, centre) {
  const tile = radius / 3, [x0, z0] = [centre[0], centre[2]].map((value) => Math.round(value / tile));
  const at = (i, j) => project([i * tile, replay.floor, j * tile]);
  for (let i = x0 - 6; i <= x0 + 6; i++) {
    for (let j = z0 - 6; j <= z0 + 6; j++) {
      const fade = 1 - Math.hypot(i * tile - centre[0], j * tile - centre[2]) / (5.5 * tile);
      const lines = [[at(i, j), at(i + 1, j)], [at(i, j), at(i, j + 1)]];
      if (fade > 0) stroke(lines, `rgba(93,103,120,${0.4 * fade})`, 1);
    }
  }
}

function draw() {
  const { clientWidth: width, clientHeight: height } = canvas, frame = Math.floor(time);
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  pen.scale(devicePixelRatio, devicePixelRatio);
  const project = projection(centres[frame], width, height), truth = figures[0].frames[frame];
  drawFloor(project, centres[frame]);
  const blamed = figures.find((figure) => figure.method === shownCase.method);
  for (const figure of [...figures.filter((each) => each !== blamed), blamed]) {
    const nodes = figure.frames[frame], index = figures.indexOf(figure);
    const worst = Math.max(...replay.scored.map((node) => distance(nodes[node], truth[node])));
    figure.error.textContent = index ? worst.toFixed(data.places) : "";
    if (!figure.box.checked) continue;
    const points = nodes.map((p) => p && project(p)), seen = points.filter(Boolean);
    const bones = points.map((p, n) => [p, points[replay.parents[n]]]).filter(([p, q]) => p && q);
    const colour = index ? figure.colour : "#c3c8d1", thickness = index ? (figure === blamed ? 3 : 2) : 8;
    stroke(bones, colour, thickness, index && figure !== blamed ? DASHES[1 + (index % 3)] : []);
    stroke(seen.map(([x, y]) => [[x, y], [x + 0.01, y]]), colour, thickness + 2);
  }
  const ends = [truth, blamed.frames[frame]].map((nodes) => nodes[shownCase.node]);
  if (blamed.box.checked && ends.every(Boolean)) {
    const [from, to] = ends.map(project);
    stroke([[from, to]], "#1c2330", 1, [3, 2]);
    pen.setLineDash([]);
    pen.beginPath();
    pen.arc(...to, 7, 0, 2 * Math.PI);
    pen.stroke();
  }
  scrubber.value = replay.first + frame;
  const isKey = replay.keys.includes(replay.first + frame);
  part("frame").textContent = `frame ${replay.first + frame}${isKey ? ", a key" : ""}`;
}

function setPlaying(playing) {
  const wasPlaying = lastTick !== null;
  lastTick = playing ? performance.now() : null;
  playButton.textContent = playing ? "Pause" : "Play";
  if (playing && !wasPlaying) requestAnimationFrame(tick);
}

function tick() {
  if (lastTick === null) return;
  const now = performance.now();
  time = (time + ((now - lastTick) / 1000) * replay.fps * part("speed").value) % centres.length;
  lastTick = now;
  draw();
  requestAnimationFrame(tick);
}

function turn(across, down, closer = 1) {
  camera.yaw -= across;
  camera.pitch = Math.min(Math.max(camera.pitch + down, -1.5), 1.5);
  camera.zoom = Math.min(Math.max(camera.zoom * closer, 0.3), 8);
  draw();
}

let pointer = null;
canvas.onpointerdown = (event) => {
  canvas.setPointerCapture(event.pointerId);
  pointer = event;
};
canvas.onpointerup = canvas.onpointercancel = () => (pointer = null);
canvas.onpointermove = (event) => {
  if (!pointer) return;
  turn((event.clientX - pointer.clientX) / 120, (event.clientY - pointer.clientY) / 120);
  pointer = event;
};
canvas.addEventListener("wheel", (event) => {
  if (document.activeElement !== canvas) return; // or the page could not be scrolled past it
  event.preventDefault();
  turn(0, 0, event.deltaY < 0 ? 1.12 : 1 / 1.12);
}, { passive: false });
canvas.onkeydown = (event) => {
  const move = {
    ArrowLeft: [-0.15, 0], ArrowRight: [0.15, 0], ArrowUp: [0, -0.15], ArrowDown: [0, 0.15],
    "+": [0, 0, 1.2], "-": [0, 0, 1 / 1.2],
  }[event.key];
  if (move) turn(...move);
  else if (event.key === " ") playButton.click();
  else return;
  event.preventDefault();
};
scrubber.oninput = () => {
  time = scrubber.value - replay.first;
  setPlaying(false);
  draw();
};
playButton.onclick = () => setPlaying(lastTick === null);
chooser.onchange = () => open(Number(chooser.value));
data.cases.forEach(({ title }, number) => element("option", chooser, { value: number, textContent: title }));
for (const button of document.querySelectorAll("button[data-case]")) {
  button.hidden = false;
  button.onclick = () => {
    open(Number(button.dataset.case));
    player.scrollIntoView({ block: "nearest" });
  };
}
player.hidden = false;
open(0);
new ResizeObserver(draw).observe(canvas);
