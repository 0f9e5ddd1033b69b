// Chooses the game on show, from the form, the address or a file.
// A setup has its `game`, as `--game` names it, its `seed` and its players' `names`.
"use strict";

const MOST_SEATS = { duel: 2, solo: 1, battlesnake: 4 };
/** Holds the seat of a missing model, so that the start can be shown meanwhile. */
const STAND_IN = "random";

const kindOf = (game) => game.split("-")[0];
const randomSeed = () => String(Math.floor(Math.random() * 1e6));

function usualSetup(game) {
  const rivals = { duel: [firstNetwork("duel").name], solo: [], battlesnake: ["heuristic"] }[kindOf(game)];
  return { game, seed: randomSeed(), names: [PERSON, ...rivals] };
}

/** A name that is not built in is that of a visitor's model file, which may be yet to come. */
function findPlayer(kind, name) {
  const called = playersCalled(name);
  const player = called.find((one) => one.kind === kind);
  if (!player && called.some(({ isOwn }) => !isOwn)) throw new Error(`there is no player "${name}" for ${kind}`);
  return player ?? ownPlayer(kind, name);
}

function show(next) {
  pause();
  [session, at] = [{ seated: [], missing: [], ...next }, 0];
  Object.assign(game, { rows: frame().scene.rows, columns: frame().scene.columns });
  drawSetup();
}

async function begin({ game, seed, names: asked }) {
  const kind = kindOf(game);
  const seated = asked.map((name) => findPlayer(kind, name));
  const [names, missing] = [seated.map(({ name }) => name), seated.filter((player) => !isReady(player))];
  const present = seated.map((player) => (missing.includes(player) ? STAND_IN : player.name));
  const start = await ask({ ask: "start", game, seed, players: present });
  show({ setup: { game, seed: seed.trim(), names }, kind, names, seated, missing, ...start });
  await playOn();
}

const beginIfReady = () => session.missing.length > 0 && session.missing.every(isReady) && begin(session.setup);

/** Begins a game with these changes. If that fails, the old one stays, and the form goes back to it. */
async function change(changes) {
  try {
    await begin({ ...session.setup, ...changes });
    notify("");
  } catch (error) {
    drawSetup();
    throw error;
  }
}

const newGame = () => change({ seed: randomSeed() });
const changeGame = (game) => change(kindOf(game) === session.kind ? { game } : { game, names: usualSetup(game).names });
const changeSeat = (seat, name) => change({ names: session.setup.names.with(seat, name) });

function changeSnakes(count) {
  const { names } = session.setup;
  const added = names.findLast((name) => name !== PERSON);
  return change({ names: Array.from({ length: count }, (_, seat) => names[seat] ?? added) });
}

// The address

function link() {
  const { game, seed, names } = session.setup;
  const seats = names.map((name, seat) => [SEATS[seat], name]);
  return `#${new URLSearchParams([["game", game], ["seed", seed], ...seats, ...(session.file ? [["file", session.file]] : [])])}`;
}

async function followLink() {
  const given = new URLSearchParams(location.hash.slice(1));
  try {
    const game = given.get("game") ?? "duel";
    if (![...$("#game").options].some(({ value, hidden }) => value === game && !hidden)) throw new Error(`there is no game "${game}"`);
    const usual = usualSetup(game);
    const names = SEATS.slice(0, MOST_SEATS[kindOf(game)]).flatMap((colour, seat) => given.get(colour) || (usual.names[seat] ?? []));
    await begin({ game, seed: given.get("seed") ?? usual.seed, names });
    notify(given.has("file") ? `A link holds no file. To see ${given.get("file")}, drop it on the page again.` : "");
  } catch (cause) {
    await begin(usualSetup("duel"));
    throw new Error(`That game cannot be opened: ${cause.message}`);
  }
}

// Files

async function openFile(file, seat) {
  pause();
  const start = await file.slice(0, 2).text().catch(() => "");
  const isGame = /\.(jsonl?|snake)$/i.test(file.name) || start === '{"';
  return isGame ? openGame(file) : openModel(file, seat);
}

async function openGame(file) {
  const contents = await askWith(file, { ask: "open" });
  show({ setup: usualSetup("battlesnake"), kind: "battlesnake", file: file.name, ...contents });
  $("#thinking").checked = true;
  notify("");
}

/** A model takes the seats that wait for a file, or judges an opened game, or else takes `seat` in its own game. */
async function openModel(file, seat = 1) {
  const { kind, name, about } = await addOwnModel(file);
  const awaited = session.missing.filter(({ isOwn }) => isOwn).map((player) => player.name);
  if (awaited.length > 0) {
    if (kind !== session.kind) throw new Error(`${file.name}: it plays ${kind}, but this game needs a model for ${session.kind}`);
    const replaced = awaited.includes(name) ? name : awaited[0];
    await change({ names: session.names.map((other) => (other === replaced ? name : other)) });
  } else if (session.file && kind === session.kind) {
    drawCritics();
  } else {
    const { game, names } = kind === session.kind ? session.setup : usualSetup(kind);
    await change({ game, names: names.with(Math.min(seat, names.length - 1), name) });
  }
  const colours = SEATS.filter((_, seat) => session.seated[seat]?.name === name);
  notify(`Opened ${file.name}: ${about}. It ${session.file ? "judges this game" : `plays ${colours.join(" and ")}`}.`);
}
