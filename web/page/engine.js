// The page's side of the engine: requests, and its catalogue of players.
"use strict";

const $ = (selector, within = document) => within.querySelector(selector);
const PERSON = "you";

/** What board.js draws with. */
const [game, paints, SEATS] = [{}, {}, []];
/** Each has its kind of game, group, name, description and model. */
const players = [];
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
  players.push(...catalogue.players);
  SEATS.push(...catalogue.seats);
  game.outlines = catalogue.outlines;
  for (const [name, rgb] of catalogue.palette) {
    document.documentElement.style.setProperty(`--${name}`, (paints[name] = `rgb(${rgb})`));
  }
}

/** The players of this name in any game. Like the engine, it ignores letter case. */
const playersCalled = (name) => players.filter((player) => player.name.toLowerCase() === name.trim().toLowerCase());
const playersOf = (kind) => players.filter((player) => player.kind === kind);
const firstNetwork = (kind) => playersOf(kind).find((player) => player.model);
