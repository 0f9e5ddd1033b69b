// The game in play: its positions, its clock and a person's keys.
"use strict";

/** Quick turns are kept for the next moves, but a held key must not run far ahead. */
const MAX_QUEUED_KEYS = 3;
/** How much faster a game goes when nobody has to steer. */
const WATCHING_FACTOR = 3;

/** Its kind, seed, players by seat, limits and frames. Frame `n` is the game after `n` moves. */
let session = null;
/** The frame on show, and what a network thinks of it. */
let [at, thoughts] = [0, null];
let [isRunning, timer, keys, endedAt] = [false, null, [], 0];
let work = Promise.resolve();

const last = () => session.frames.length - 1;
const mover = () => SEATS.indexOf(session.frames[at].scene.mover);
const isPerson = (seat) => session.seated[seat].name === PERSON;
const people = () => session.seated.filter(({ name }) => name === PERSON).length;
const isReviewing = () => at < last() || session.frames[at].verdict !== null;
/** Two people share the keys, so they take turns. */
const isTurnBased = () => $("#pace").value === "0" || people() > 1;

/** Does `task` after all earlier ones, so that no answer of the engine meets another game. */
function act(task) {
  work = work.then(task).then(think).catch((error) => {
    isRunning = false;
    notify(error.message, "error");
  }).then(draw);
}

async function begin(kind, seed, names) {
  const seated = names.map((name) => findPlayer(kind, name));
  for (const player of seated) await download(kind, player);
  const { first, ...limits } = await ask({ ask: "start", game: kind, seed, players: names });
  session = { kind, seed: seed.trim(), seated, ...limits, frames: [first] };
  Object.assign(game, { rows: first.scene.rows, columns: first.scene.columns });
  at = 0;
  await playOn();
}

async function move(action) {
  const frame = await ask({ ask: "play", at, action });
  at = session.frames.push(frame) - 1;
  if (frame.verdict) [isRunning, endedAt] = [false, performance.now()];
}

async function letBotsReply() {
  while (!isReviewing() && !isPerson(mover())) await move();
}

/** Plays a person's move and the replies to it, or else a round between bots. */
async function turn(action) {
  if (isReviewing()) return;
  const { round } = session.frames[at].scene;
  await move(action);
  if (people() > 0) await letBotsReply();
  else while (!isReviewing() && session.frames[at].scene.round === round) await move();
}

async function tick() {
  clearTimeout(timer);
  if (!isRunning) return;
  const interval = 1000 / $("#pace").value / (people() > 0 ? 1 : WATCHING_FACTOR);
  const due = performance.now() + interval;
  await turn(keys.shift());
  // A person gets time to see a slow bot's move.
  timer = setTimeout(act, Math.max(due - performance.now(), people() > 0 ? interval / 2 : 0), tick);
}

function run() {
  isRunning = !isTurnBased() && !isReviewing();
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

function steer(action) {
  if (people() === 0 || isReviewing()) return;
  if (isTurnBased()) return turn(action);
  if (keys.length < MAX_QUEUED_KEYS && keys.at(-1) !== action) keys.push(action);
  if (!isRunning) return run();
}

function seek(index) {
  pause();
  at = Math.max(0, Math.min(last(), index));
}

/** Asks the mover's network, or else the other snake's, or else the first shipped one. */
async function think() {
  thoughts = null;
  if (!session || !$("#thinking").checked || session.frames[at].verdict) return;
  const thinker = [session.seated[mover()], ...session.seated, firstNetwork(session.kind)].find(({ model }) => model);
  await download(session.kind, thinker).catch((error) => {
    $("#thinking").checked = false;
    throw error;
  });
  thoughts = { model: thinker.model, ...(await ask({ ask: "think", at, model: thinker.model })) };
}
