// The page's side of the engine: requests, players and model files.
"use strict";

const $ = (selector, within = document) => within.querySelector(selector);
const SEATS = ["white", "pink"];
const PERSON = "you";
const MAX_FILE_MB = 64;

/** What board.js draws with. */
const [game, paints] = [{}, {}];
/** By game, each player's group, name, description and model. */
const players = {};
const downloaded = new Set();
let worker, workerFailure;

/** Sends a `Request` of web/src/lib.rs. */
function ask(request, attachment) {
  const { port1, port2 } = new MessageChannel();
  worker.postMessage({ request, ...attachment }, [port2]);
  return new Promise((resolve, reject) => {
    workerFailure = () => reject(new Error("the engine could not be loaded; reload the page"));
    port1.onmessage = ({ data }) => {
      port1.close();
      if (data.error) reject(new Error(data.error));
      else resolve(data.value);
    };
  });
}

async function startEngine() {
  if (location.protocol === "file:") throw new Error("this page needs a web server; run `python3 -m http.server` in its folder");
  worker = Object.assign(new Worker("worker.js"), { onerror: () => workerFailure() });
  const catalogue = await ask({ ask: "catalogue" });
  Object.assign(players, catalogue.players);
  game.outlines = catalogue.outlines;
  for (const [name, rgb] of catalogue.palette) {
    document.documentElement.style.setProperty(`--${name}`, (paints[name] = `rgb(${rgb})`));
  }
}

const findPlayer = (kind, name) => players[kind].find((player) => player.name === name);
const firstNetwork = (kind) => players[kind].find((player) => player.model);

/** Fetches the shipped model of `player`, if it has one that the engine lacks. */
async function download(kind, { model, isOwn }) {
  const path = `models/${kind}-${model}.safetensors`;
  if (!model || isOwn || downloaded.has(path)) return;
  showBanner(`Loading ${model}…`);
  const file = await fetch(path).then((response) => response.ok && response.arrayBuffer()).catch(() => null);
  if (!file) throw new Error(`${model} could not be downloaded; check the connection, and choose it again`);
  await ask({ ask: "load", name: model }, { file });
  downloaded.add(path);
}

/** Makes a player of a visitor's model file, and tells its game and its name. */
async function addOwnModel(file) {
  // Every run calls its model `best`, and no file may take a built-in player's place.
  const stem = file.name.replace(/\.safetensors$/i, "") || "model";
  let name = stem;
  for (let copy = 2; findPlayer("duel", name) || findPlayer("solo", name); copy++) name = `${stem}-${copy}`;
  try {
    if (file.size > MAX_FILE_MB * 1e6) throw new Error(`it is larger than ${MAX_FILE_MB} MB, the most that this page takes`);
    const ownFile = await file.arrayBuffer().catch(() => {
      throw new Error("it cannot be read; from a run's folder, take best.safetensors");
    });
    const kind = await ask({ ask: "load", name }, { ownFile });
    players[kind].push({ group: "Your files", name, about: "your model, on the rules of its training", model: name, isOwn: true });
    return [kind, name];
  } catch (cause) {
    throw new Error(`${file.name}: ${cause.message}`);
  }
}
