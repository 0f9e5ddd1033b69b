// Shows the game in play. The board itself is drawn by the replay page's board.js.
"use strict";

const ARROWS = "↓→←↑↘↗↖↙";
const DIRECTIONS = ["down", "right", "left", "up", "down-right", "up-right", "up-left", "down-left"];
/** The actions as they lie round a head, row by row. */
const COMPASS = [6, 3, 5, 2, null, 1, 7, 0, 4];

const cards = [...document.querySelectorAll(".player")];
const capital = (text) => text[0].toUpperCase() + text.slice(1);
const element = (tag, properties) => Object.assign(document.createElement(tag), properties);
const hasStar = () => session.frames[at].scene.snakes[mover()].has_star;

/** Leaves equal text alone, which a screen reader would say again. */
function write(target, text) {
  if (target.textContent !== text) target.textContent = text;
}

function notify(text, kind = "note") {
  Object.assign($("#notice"), { hidden: !text, className: kind });
  $("#notice p").textContent = text;
}

function showBanner(headline, ...lines) {
  $("#banner").hidden = !headline;
  [...$("#banner").children].forEach((line, index) => write(line, [headline, ...lines][index] ?? ""));
}

/** Makes the form and the address say what is being played. */
function drawSetup() {
  const { kind, seed, seated, target, idleLimit } = session;
  document.body.className = kind;
  document.body.style.setProperty("--shape", (game.columns + 1) / (game.rows + 1));
  $("#game").value = kind;
  $("#seed").value = seed;
  seated.forEach((player, seat) => {
    const groups = {};
    for (const { group, name } of players[kind]) (groups[group] ??= element("optgroup", { label: group })).append(new Option(name, name));
    $("select", cards[seat]).replaceChildren(...Object.values(groups));
    Object.assign($("select", cards[seat]), { value: player.name, title: player.about });
    $(".about", cards[seat]).textContent = player.about;
  });
  for (const span of document.querySelectorAll(".target")) span.textContent = target;
  for (const span of document.querySelectorAll(".limit")) span.textContent = idleLimit;
  const names = seated.map(({ name }, seat) => [SEATS[seat], name]);
  history.replaceState(null, "", `#${new URLSearchParams([["game", kind], ["seed", seed], ...names])}`);
}

function headline({ winner }) {
  if (session.kind === "solo") return winner ? "A perfect game" : "Game over";
  if (!winner) return "A draw";
  if (people() !== 1) return `${capital(winner)} wins`;
  return isPerson(SEATS.indexOf(winner)) ? "You win" : "You lose";
}

function drawBanner({ scene, verdict }) {
  const isFirstMove = scene.round <= 1 && !isReviewing() && !isRunning && people() > 0;
  const how = matchMedia("(pointer: coarse)").matches ? "Swipe, or tap an arrow," : "Press an arrow key";
  if (verdict) showBanner(headline(scene.outcome), `${verdict.result}.`, verdict.cause);
  else if (isFirstMove) showBanner(people() > 1 ? "Take turns" : `You are ${scene.mover}`, `${how} to start.`);
  else showBanner("");
  // It keeps clear of the head that matters.
  const [, y] = centre(scene.snakes[mover()].cells[0]);
  $("#banner").className = y > game.rows / 2 + 1 ? "high" : "low";
}

function drawThoughts() {
  $("#thoughts").hidden = !$("#thinking").checked;
  const { model, moves = [], hasChances, value, winning = null } = thoughts ?? {};
  const whose = session.kind === "duel" ? `${SEATS[mover()]}'s` : "the";
  const best = Math.max(...moves.filter((number) => number !== null));
  $("#thinker").textContent = thoughts ? `${model} on ${whose} move` : "The game is over";
  $("#compass").title = hasChances ? "How likely the network is to make each move" : "The reward that it expects after each move";
  $("#compass").replaceChildren(...COMPASS.map((action) => {
    const number = moves[action] ?? null;
    if (number === null) return element("div", { textContent: "·" });
    const shown = hasChances ? `${Math.round(100 * number)}%` : number.toFixed(2);
    return element("div", { textContent: `${ARROWS[action]} ${shown}`, className: number === best ? "best" : "move" });
  }));
  const chance = `${Math.round(100 * winning)}%`;
  $("#outlook").textContent = !thoughts ? "" : winning === null ? `Expected reward ${value.toFixed(2)}` : `${capital(SEATS[mover()])} to win: ${chance}`;
  $("#chance").style.cssText = `--seat: var(--${SEATS[mover()]}-body); --share: ${chance}; opacity: ${Number(winning !== null)}`;
}

/** What the main button does now. */
function mainAction() {
  if (session.frames[at].verdict) return ["Play again", newGame];
  if (at < last()) return ["Play from here", playOn];
  if (isTurnBased()) return [people() > 0 ? "Straight on" : "One round", turn];
  return isRunning ? ["Pause", pause] : ["Play", run];
}

function draw() {
  if (!session) return showBanner("The game could not start");
  const frame = session.frames[at];
  const { scene } = frame;
  const canSteer = people() > 0 && !isReviewing();
  drawBoard(scene, frame.rings, frame.crash);
  if (canSteer && !isRunning) {
    const [x, y] = centre(scene.snakes[mover()].cells[0]);
    line(Array.from({ length: 33 }, (_, step) => [x + 0.72 * Math.cos(step / 5), y + 0.72 * Math.sin(step / 5)]), 0.08, "speed");
  }
  scene.snakes.forEach(({ score, has_star, speed_rounds }, seat) => {
    cards[seat].style.setProperty("--share", `${(100 * score) / session.target}%`);
    $(".score", cards[seat]).textContent = score;
    $(".star", cards[seat]).textContent = has_star ? "★ diagonals" : "";
    $(".speed", cards[seat]).textContent = speed_rounds ? `ϟ speed ${speed_rounds}` : "";
  });
  $("#progress").textContent = frame.progress;
  $("#idle").textContent = `without food: ${scene.idle} of ${session.idleLimit}`;
  Object.assign($("#seek"), { max: last(), value: at });
  write($("#main"), mainAction()[0]);
  for (const button of $("#pad").children) button.disabled = !canSteer || (button.value >= 4 && !hasStar());
  drawBanner(frame);
  drawThoughts();
}
