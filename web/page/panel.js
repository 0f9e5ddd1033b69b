// Shows the game and its players. The board itself is drawn by the replay page's board.js.
"use strict";

const ARROWS = "↓→←↑↘↗↖↙";
/** The actions as they lie round a head, row by row. */
const COMPASS = [6, 3, 5, 2, null, 1, 7, 0, 4];

const cards = $("#players").children;
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const bodyPaint = (seat) => `var(--${SEATS[seat % SEATS.length]}-body)`;
/** The snake that matters most now: a person's if that is to move. */
const mover = () => frame().movers.find(isPerson) ?? frame().movers[0] ?? 0;
const hasStar = () => frame().scene.snakes[mover()].has_star;

/** Leaves equal text alone, which a screen reader would say again. */
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

function notify(text, kind = "note") {
  Object.assign($("#notice"), { hidden: !text, className: kind });
  $("#notice p").textContent = text;
}

function drawChoice(select, player, seat) {
  const isTaken = session.kind === "battlesnake" && hasPerson() && !isPerson(seat);
  const groups = {};
  for (const { group, name } of new Set([...playersOf(session.kind), player])) {
    if (name !== PERSON || !isTaken) (groups[group] ??= element("optgroup", { label: group })).append(new Option(name, name));
  }
  select.replaceChildren(...Object.values(groups));
  Object.assign(select, { id: SEATS[seat], ariaLabel: `Who plays ${SEATS[seat]}`, value: player.name, title: player.about });
}

/** Makes the form and the address say what is on show. */
function drawSetup() {
  const { setup, kind, file, names, seated, target, idleLimit } = session;
  document.body.className = `${kind} ${file ? "file" : "live"} ${hasPerson() ? "steered" : "watched"}`;
  document.body.style.setProperty("--shape", (game.columns + 1) / (game.rows + 1));
  $("#game").value = file ? "file" : setup.game;
  $("#snakes").value = names.length;
  $("#seed").value = setup.seed;
  // Cards that stay keep the focus.
  while (cards.length > names.length) cards[names.length].remove();
  while (cards.length < names.length) $("#players").append($("#card").content.cloneNode(true));
  names.forEach((name, seat) => {
    cards[seat].style.setProperty("--seat", bodyPaint(seat));
    Object.assign($(".name", cards[seat]), { textContent: name, title: name });
    $(".about", cards[seat]).textContent = seated[seat]?.about ?? "";
    if (!file) drawChoice($("select", cards[seat]), seated[seat], seat);
  });
  for (const span of document.querySelectorAll(".target")) span.textContent = target;
  for (const span of document.querySelectorAll(".limit")) span.textContent = idleLimit;
  drawSubjects();
  drawCritics();
  history.replaceState(null, "", link());
}

/** The snakes to draw. Under a result, one that has just gone out still lies where it was. */
const snakesOnShow = () => frame().scene.snakes.map((snake, seat) =>
  (hasResult() && frame().snakes?.[seat].exit ? session.frames[at - 1].scene.snakes[seat] : snake));

function drawScene() {
  const { scene, rings = [], crash = null } = frame();
  drawBoard({ ...scene, snakes: snakesOnShow() }, rings, crash);
}

function circleHead(seat) {
  const [x, y] = centre(frame().scene.snakes[seat].cells[0]);
  line(Array.from({ length: 33 }, (_, step) => [x + 0.72 * Math.cos(step / 5), y + 0.72 * Math.sin(step / 5)]), 0.08, "speed");
}

function drawPlayer({ cells, score, has_star, speed_rounds }, seat) {
  const [card, life] = [cards[seat], frame().snakes?.[seat]];
  card.style.setProperty("--share", `${life ? (life.health ?? 0) : (100 * score) / session.target}%`);
  Object.assign($(".score", card), { textContent: cells.length > 0 ? score : "out", title: life ? "Length" : "Food" });
  $(".star", card).textContent = has_star ? "★ diagonals" : "";
  $(".speed", card).textContent = speed_rounds ? `ϟ speed ${speed_rounds}` : "";
  $(".health", card).textContent = !life ? "" : life.health === null ? `out on turn ${life.out}` : `health ${life.health}`;
}

function news() {
  const { scene, snakes } = frame();
  if (!snakes) return `without food: ${scene.idle} of ${session.idleLimit}`;
  return snakes.flatMap(({ exit }) => exit ?? []).join(" ") || (session.file ?? "");
}

function draw() {
  drawScene();
  if (canSteer() && !isRunning) circleHead(mover());
  else if (session.kind === "battlesnake" && thoughts?.moves) circleHead(subject());
  frame().scene.snakes.forEach(drawPlayer);
  $("#arena").ariaBusy = session.missing.length > 0;
  $("#progress").textContent = frame().progress;
  $("#news").textContent = news();
  Object.assign($("#seek"), { max: last(), value: at });
  const [label, task] = mainAction();
  write($("#main"), label);
  $("#main").disabled = !task;
  for (const button of $("#pad").children) button.disabled = !canSteer() || (button.value >= 4 && !hasStar());
  drawBanner();
  drawThoughts();
}
