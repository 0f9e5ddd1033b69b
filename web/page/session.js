// The game on show: its frames, its clock and a person's keys.
"use strict";

/** Quick turns are kept for the next moves, but they must not run far ahead. */
const MAX_QUEUED_KEYS = 3;
/** How much faster a game goes when nobody has to steer. */
const WATCHING_FACTOR = 3;

/**
 * Its `setup`, `kind`, limits, `frames` and the snakes' `names`. A live game has its players
 * `seated`, and waits while the models of some are `missing`. Any other is read from a `file`.
 */
let session = null;
/** The frame on show. */
let at = 0;
let [isRunning, timer, keys] = [false, null, []];
let work = Promise.resolve();

const last = () => session.frames.length - 1;
const frame = () => session.frames[at];
const isPerson = (seat) => session.seated[seat]?.name === PERSON;
const hasPerson = () => session.names.some((_, seat) => isPerson(seat));
/** How many people are still in the game. */
const people = () => frame().scene.snakes.filter(({ cells }, seat) => isPerson(seat) && cells.length > 0).length;
/** What put the person's snake out in this very turn of Battlesnake. */
const ownExit = () => frame().snakes?.find((_, seat) => isPerson(seat))?.exit;
/** The clock stops here, and only a button of the banner or N goes on. */
const hasResult = () => Boolean(frame().verdict || ownExit());
const canGoOn = () => (session.file ? at < last() : at === last() && !hasResult() && session.missing.length === 0);
const canSteer = () => people() > 0 && canGoOn();
/** Two people share the keys, so they take turns. */
const isTurnBased = () => $("#pace").value === "0" || people() > 1;

/** Does `task` after all earlier ones, so that no answer of the engine meets another game. */
function act(task) {
  work = work.then(task).catch((error) => {
    isRunning = false;
    notify(error.message, "error");
  }).then(refresh);
}

async function refresh() {
  if (!session) return;
  downloadOnly([...session.missing, ...($("#thinking").checked ? [thinker()] : [])], () => act(beginIfReady));
  await think();
  draw();
}

/** Like `act`, for what needs a game. */
const command = (task) => act(() => session && task());

async function move() {
  if (!session.file) {
    const { frame: next, spent } = await ask({ ask: "play", at, keys });
    session.frames.push(next);
    keys = keys.slice(spent, spent + MAX_QUEUED_KEYS);
  }
  at += 1;
  if (!canGoOn()) pause();
}

async function letBotsReply() {
  while (canGoOn() && !frame().movers.some(isPerson)) await move();
  if (canGoOn()) await ask({ ask: "ponder", at });
}

/** Plays a person's move and the replies to it, or else a round without people. */
async function turn() {
  if (!canGoOn()) return;
  const { round } = frame().scene;
  await move();
  if (people() > 0) {
    // The next key is aimed from the new cell, so a slow bot must not keep that from view.
    drawScene();
    await letBotsReply();
  } else {
    while (canGoOn() && frame().scene.round === round) await move();
  }
}

async function tick() {
  clearTimeout(timer);
  if (!isRunning) return;
  const interval = 1000 / $("#pace").value / (people() > 0 ? 1 : WATCHING_FACTOR);
  const due = performance.now() + interval;
  await turn();
  // A person gets time to see a slow bot's move.
  timer = setTimeout(act, Math.max(due - performance.now(), people() > 0 ? interval / 2 : 0), tick);
}

function run() {
  isRunning = !isTurnBased() && canGoOn();
  return tick();
}

function pause() {
  [isRunning, keys] = [false, []];
}

/** Forgets all that came after the frame on show. A person's first direction starts the clock. */
function playOn() {
  pause();
  session.frames.length = at + 1;
  return people() > 0 ? letBotsReply() : run();
}

async function watchTheRest() {
  if (!ownExit() || frame().verdict) return;
  session.frames.length = at + 1;
  await move();
  await run();
}

function steer(action) {
  if (!canSteer()) return;
  if (keys.at(-1) !== action) keys.push(action);
  if (isRunning) return;
  notify("");
  return isTurnBased() ? turn() : run();
}

function seek(index) {
  pause();
  at = Math.max(0, Math.min(last(), index));
}

/** The main button's label, and its task if it has one. It never leaves a result. */
function mainAction() {
  if (at < last() && !session.file && !hasResult()) return ["Play from here", playOn];
  const stepping = [people() > 0 ? "Straight on" : "One round", turn];
  const [label, task] = isTurnBased() ? stepping : isRunning ? ["Pause", pause] : ["Play", run];
  return [label, canGoOn() ? task : null];
}
