"use strict";
// Plays the data that page.rs writes. A cell is 64 * row + column.

const $ = (selector, within = document) => within.querySelector(selector);
const game = JSON.parse($("#game").textContent);
const { moves, marks, values } = game.history;
const last = moves.length;
const isDuel = game.kind === "duel";

const SEATS = ["white", "pink"];
const ITEMS = ["food", "obstacle", "speed", "star"];
const DIRECTIONS = ["down", "right", "left", "up", "down-right", "up-right", "up-left", "down-left"];
const ARROWS = "↓→←↑↘↗↖↙";
const STRIDES = [64, 1, -1, -64, 65, -63, -65, 63];
const COMPASS = [6, 3, 5, 2, null, 1, 7, 0, 4];
const JUMP = 50;
const paints = Object.fromEntries(game.palette.map(([name, rgb]) => [name, `rgb(${rgb})`]));

// The game

const number = (text, index) => text.charCodeAt(index) - 63;

function moveAt(index) {
  const code = number(moves, index);
  return { direction: code & 7, seat: (code >> 3) & 1, newRounds: (code >> 4) & 1, isFatal: code >> 5 };
}

// A snake is a stretch of its trail, so a frame only needs to know where the stretch ends.
const trails = game.snakes.map((cells) => [...cells].reverse());
const trailEnds = trails.map((trail) => new Uint32Array(last + 1).fill(trail.length));
const rounds = new Uint32Array(last + 1).fill(1);
for (let index = 0; index < last; index++) {
  const { direction, seat, newRounds, isFatal } = moveAt(index);
  if (!isFatal) trails[seat].push(trails[seat].at(-1) + STRIDES[direction]);
  trails.forEach((trail, seat) => (trailEnds[seat][index + 1] = trail.length));
  rounds[index + 1] = rounds[index] + newRounds;
}

function sceneAt(index) {
  const mark = marks.findLast((mark) => mark.at <= index);
  const elapsed = rounds[index] - rounds[mark.at];
  const snakes = mark.snakes.map(([score, hasStar, speedRounds], seat) => {
    const end = trailEnds[seat][index];
    const cells = trails[seat].slice(end - game.snakes[seat].length - score, end).reverse();
    return { cells, score, has_star: hasStar, speed_rounds: Math.max(0, speedRounds - elapsed) };
  });
  const items = (mark.items.match(/.../g) ?? [])
    .map((code) => [ITEMS[number(code, 0)], 64 * number(code, 1) + number(code, 2)]);
  return { snakes, items, round: rounds[index], level: mark.level, idle: mark.idle + elapsed };
}

// The board, drawn in units of one cell

const canvas = $("#board");
const pen = canvas.getContext("2d");
const centre = (cell) => [(cell & 63) + 0.5, (cell >> 6) + 0.5];

function line(points, width, paint) {
  Object.assign(pen, { lineWidth: width, strokeStyle: paints[paint], lineCap: "round", lineJoin: "round" });
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.stroke();
}

function shape(paint, trace) {
  pen.fillStyle = paints[paint];
  pen.beginPath();
  trace();
  pen.fill();
}

const disc = ([x, y], radius, paint) => shape(paint, () => pen.arc(x, y, radius, 0, 2 * Math.PI));

function drawItem([item, cell]) {
  const [x, y] = centre(cell);
  if (item === "food") disc([x, y], 0.32, item);
  else if (item === "obstacle") shape(item, () => pen.roundRect(x - 0.44, y - 0.44, 0.88, 0.88, 0.16));
  else shape(item, () => game.outlines[item].forEach(([dx, dy]) => pen.lineTo(x + 0.56 * dx, y + 0.56 * dy)));
}

function drawSnake({ cells }, seat) {
  const points = cells.map(centre);
  const [[x, y], neck = [x - 1, y]] = points;
  const heading = Math.atan2(y - neck[1], x - neck[0]);
  line(points, 0.66, `${SEATS[seat]}-body`);
  disc([x, y], 0.48, `${SEATS[seat]}-head`);
  for (const angle of [heading - 0.95, heading + 0.95]) {
    disc([x + 0.25 * Math.cos(angle), y + 0.25 * Math.sin(angle)], 0.1, "floor");
  }
}

function drawBoard(scene, crash) {
  const { rows, columns } = game;
  const size = Math.ceil((canvas.clientWidth * devicePixelRatio) / (columns + 1));
  Object.assign(canvas, { width: size * (columns + 1), height: size * (rows + 1) });
  pen.setTransform(size, 0, 0, size, -size / 2, -size / 2);
  shape("wall", () => pen.roundRect(0.5, 0.5, columns + 1, rows + 1, 0.4));
  shape("floor", () => pen.rect(1, 1, columns, rows));
  for (let row = 1; row <= rows; row++) {
    for (let column = 1; column <= columns; column++) disc([column + 0.5, row + 0.5], 0.06, "wall");
  }
  scene.items.forEach(drawItem);
  scene.snakes.forEach(drawSnake);
  if (crash === null) return;
  const [x, y] = centre(crash);
  for (const slope of [0.36, -0.36]) line([[x - 0.36, y - slope], [x + 0.36, y + slope]], 0.28, "crash");
}

// The panel

const instance = (template) => $(template).content.firstElementChild.cloneNode(true);

function addPlayer(seat) {
  const card = instance("#player");
  card.style.setProperty("--seat", paints[`${SEATS[seat]}-body`]);
  $(".name", card).textContent = $(".name", card).title = game.names[seat];
  $(".props", card).hidden = !isDuel;
  $("#status").before(card);
  if (game.output[seat]) {
    const output = instance("#output");
    $("summary", output).textContent = `What ${game.names[seat]} printed`;
    $("pre", output).textContent = game.output[seat];
    $("#legend").before(output);
  }
  return card;
}

function drawPlayer(snake, seat) {
  const card = cards[seat];
  card.style.setProperty("--share", `${(100 * snake.score) / game.target}%`);
  $(".score", card).textContent = snake.score;
  $(".star", card).textContent = snake.has_star ? "★ diagonals" : "";
  $(".speed", card).textContent = snake.speed_rounds ? `ϟ double speed ${snake.speed_rounds}` : "";
}

function drawValues(byAction, played) {
  const best = Math.max(...byAction.filter((value) => value !== null));
  $("#values").hidden = byAction.length === 0;
  $("#compass").replaceChildren(...COMPASS.map((action) => {
    const [box, value] = [document.createElement("div"), byAction[action] ?? null];
    box.textContent = value === null ? "·" : `${ARROWS[action]} ${(value / 1000).toFixed(3)}`;
    box.classList.toggle("best", value === best);
    box.classList.toggle("played", action === played);
    return box;
  }));
}

function draw() {
  const scene = sceneAt(at);
  const next = at < last ? moveAt(at) : null;
  drawBoard(scene, next ? null : game.crash);
  scene.snakes.forEach(drawPlayer);
  drawValues(values[at] ?? [], next?.direction);
  $("#progress").textContent = isDuel ? `round ${scene.round} · level ${scene.level}` : `move ${scene.round}`;
  $("#idle").textContent = `without food: ${scene.idle} of ${game.idleLimit}`;
  $("#next").textContent = next ? `next: ${isDuel ? SEATS[next.seat] : ""} ${DIRECTIONS[next.direction]}` : "";
  $("#verdict").hidden = next !== null;
  $("#seek").value = at;
  $("#play").textContent = timer === null ? "Play" : "Pause";
  $("#speed").textContent = `${speed} rounds/s`;
}

// The controls

let at = 0;
let speed = game.speed;
let timer = null;

function seek(index) {
  clearInterval(timer);
  timer = null;
  at = Math.max(0, Math.min(last, index));
  draw();
}

function play() {
  let [before, owed] = [performance.now(), 0];
  if (at === last) at = 0;
  timer = setInterval(() => {
    const now = performance.now();
    // A tab in the background is woken rarely, and should not race ahead.
    owed += (Math.min(now - before, 250) / 1000) * speed * trails.length;
    before = now;
    if (owed < 1) return;
    at += Math.floor(owed);
    owed %= 1;
    if (at >= last) seek(last);
    else draw();
  }, 16);
  draw();
}

function setSpeed(rate) {
  speed = rate ?? speed;
  draw();
}

const buttons = {
  start: () => seek(0),
  back: () => seek(at - 1),
  play: () => (timer === null ? play() : seek(at)),
  forward: () => seek(at + 1),
  end: () => seek(last),
  slower: () => setSpeed(game.speeds.findLast((rate) => rate < speed)),
  faster: () => setSpeed(game.speeds.find((rate) => rate > speed)),
};
const keys = {
  Home: buttons.start, ArrowLeft: buttons.back, " ": buttons.play, ArrowRight: buttons.forward, End: buttons.end,
  "-": buttons.slower, "+": buttons.faster, "=": buttons.faster,
  PageUp: () => seek(at - JUMP), PageDown: () => seek(at + JUMP),
};

for (const [id, action] of Object.entries(buttons)) $(`#${id}`).addEventListener("click", action);
$("#seek").addEventListener("input", (event) => seek(event.target.valueAsNumber));
addEventListener("resize", draw);
addEventListener("keydown", (event) => {
  if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  keys[event.key]();
});

const rootStyle = document.documentElement.style;
for (const [name, colour] of Object.entries(paints)) rootStyle.setProperty(`--${name}`, colour);
rootStyle.setProperty("--shape", (game.columns + 1) / (game.rows + 1));
const cards = trails.map((_, seat) => addPlayer(seat));
document.title = `${game.names.slice(0, trails.length).join(" vs ")} · snake-arena`;
$("#result").textContent = game.verdict.result;
$("#cause").textContent = game.verdict.cause;
$("#model").textContent = `Next move, valued by ${game.model}`;
$("#legend").hidden = !isDuel;
$("#seek").max = last;
play();
