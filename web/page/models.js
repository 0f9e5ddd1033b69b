// Gets models into the engine: shipped ones by download, and a visitor's own from a file.
"use strict";

const MAX_FILE_MB = 64;

const pathOf = ({ kind, model }) => `models/${kind}-${model}.safetensors`;
/** The paths of the models that the engine has. */
const loaded = new Set();
/** By path, those that are under way or have failed. They run beside the game, so none can block it. */
const downloads = new Map();

const isReady = (player) => !player.model || loaded.has(pathOf(player));
const ownPlayer = (kind, name) => ({ kind, group: "Your files", name, about: "your model", model: name, isOwn: true });

async function download(player, onNews) {
  const job = { controller: new AbortController(), bytes: 0, failure: null };
  downloads.set(pathOf(player), job);
  try {
    const response = await fetch(pathOf(player), { signal: job.controller.signal });
    if (!response.ok) throw new Error(`HTTP ${response.status}`);
    const [reader, chunks] = [response.body.getReader(), []];
    for (let chunk; (chunk = (await reader.read()).value); onNews()) {
      chunks.push(chunk);
      job.bytes += chunk.length;
    }
    await ask({ ask: "load", name: player.model }, { file: await new Blob(chunks).arrayBuffer() });
    loaded.add(pathOf(player));
  } catch (cause) {
    job.failure = cause.message;
  }
  onNews();
}

/** Starts the downloads that `wanted` players lack, and gives up all others. */
function downloadOnly(wanted, onNews) {
  const lacking = wanted.filter((player) => !isReady(player) && !player.isOwn);
  for (const [path, { controller }] of downloads) {
    if (lacking.some((player) => pathOf(player) === path)) continue;
    controller.abort();
    downloads.delete(path);
  }
  for (const player of lacking) if (!downloads.has(pathOf(player))) download(player, onNews);
}

/** A headline and a detail. */
function downloadNews(player) {
  const { bytes = 0, failure } = downloads.get(pathOf(player)) ?? {};
  return failure ? [`${player.model} could not be downloaded`, failure] : [`Loading ${player.model}…`, `${(bytes / 1e6).toFixed(1)} MB so far`];
}

/** Sends a request with a visitor's file, whose name any error then has. */
async function askWith(file, request) {
  try {
    if (file.size > MAX_FILE_MB * 1e6) throw new Error(`it is larger than ${MAX_FILE_MB} MB, the most that this page takes`);
    const ownFile = await file.arrayBuffer().catch(() => {
      throw new Error("it cannot be read; from a run's folder, take best.safetensors");
    });
    return await ask(request, { ownFile });
  } catch (cause) {
    throw new Error(`${file.name}: ${cause.message}`);
  }
}

/** Makes a player of a visitor's model file. */
async function addOwnModel(file) {
  // Every run calls its model `best`, and no file may take a built-in player's place.
  const stem = file.name.replace(/\.safetensors$/i, "").trim() || "model";
  let name = stem;
  for (let copy = 2; playersCalled(name).length > 0; copy++) name = `${stem}-${copy}`;
  const { kind, algorithm, observation, steps } = await askWith(file, { ask: "load", name });
  const training = steps > 0 ? `${steps.toLocaleString("en")} steps of ${algorithm ?? "training"}` : "no training in snake-arena";
  const player = { ...ownPlayer(kind, name), about: `a model for ${kind} that sees ${observation}, with ${training}` };
  players.push(player);
  loaded.add(pathOf(player));
  return player;
}
