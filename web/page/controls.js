// Turns keys, touches, the form, files and the address into actions.
"use strict";

/** By action, the keys' places on the keyboard, whatever its layout. */
const STEERING = ["ArrowDown KeyS Numpad2", "ArrowRight KeyD Numpad6", "ArrowLeft KeyA Numpad4", "ArrowUp KeyW Numpad8",
  "KeyC Numpad3", "KeyE Numpad9", "KeyQ Numpad7", "KeyZ Numpad1"].map((codes) => codes.split(" "));
/** The actions, clockwise from the right. */
const CLOCKWISE = [1, 4, 0, 7, 2, 6, 3, 5];
const SWIPE_PIXELS = 24;
/** A key that comes this soon after the end was still meant for steering. */
const LATE_KEY_MS = 700;

const randomSeed = () => String(Math.floor(Math.random() * 1e6));
const usualNames = (kind) => (kind === "duel" ? [PERSON, firstNetwork(kind).name] : [PERSON]);
const seatedNames = () => session.seated.map(({ name }) => name);
/** Like `act`, for what needs a game. */
const command = (task) => act(() => session && task());

/** Begins a game. If that fails, the old one stays, and the form goes back to it. */
async function setUp(kind, seed, names) {
  try {
    await begin(kind, seed, names);
    notify("");
  } finally {
    if (session) drawSetup();
  }
}

const newGame = () => setUp(session.kind, randomSeed(), seatedNames());

async function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  try {
    const kind = link.get("game") ?? "duel";
    if (!Object.hasOwn(players, kind)) throw new Error(`there is no game "${kind}"`);
    const names = usualNames(kind).map((name, seat) => link.get(SEATS[seat]) ?? name);
    const unknown = names.find((name) => !findPlayer(kind, name));
    if (unknown !== undefined) throw new Error(`there is no player "${unknown}"; if it is a model file, drop that on the page`);
    await setUp(kind, link.get("seed") ?? randomSeed(), names);
  } catch (cause) {
    // A scripted bot needs no download, which may be what failed.
    await setUp("duel", randomSeed(), usualNames("duel")).catch(() => setUp("duel", randomSeed(), [PERSON, "heuristic"]));
    throw new Error(`That game cannot be opened: ${cause.message}`);
  }
}

/** Seats a model file: as solo's snake, or in the duel as pink unless `seat` is given. */
async function openModel(file, seat = 1) {
  pause();
  const [kind, name] = await addOwnModel(file);
  const others = kind === session.kind ? seatedNames() : usualNames(kind);
  await setUp(kind, session.seed, others.with(kind === "duel" ? seat : 0, name));
}

async function saveRecord() {
  const href = `data:application/octet-stream,${encodeURIComponent(await ask({ ask: "record", at: last() }))}`;
  element("a", { href, download: `${seatedNames().join("-vs-")}-${session.seed}.snake` }).click();
}

async function copyLink() {
  const isCopied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  const caveat = session.seated.some(({ isOwn }) => isOwn) ? " Your model file is not in it." : "";
  notify(`${isCopied ? "Copied a link" : "The address bar holds a link"} to this seed and these players.${caveat}`);
}

const buttons = {
  main: () => mainAction()[1](),
  back: () => seek(at - 1),
  forward: () => seek(at + 1),
  new: newGame,
  save: saveRecord,
  link: copyLink,
};
for (const [id, task] of Object.entries(buttons)) $(`#${id}`).addEventListener("click", () => command(task));
$("#open").addEventListener("click", () => $("#file").click());
$("#notice button").addEventListener("click", () => notify(""));

/** Acts on the value that a control has now, because drawing may reset it before the task's turn. */
function onInput(control, type, task) {
  control.addEventListener(type, () => {
    const { value } = control;
    command(() => task(value));
  });
}
onInput($("#game"), "change", (kind) => setUp(kind, session.seed, usualNames(kind)));
onInput($("#seed"), "change", (seed) => setUp(session.kind, seed, seatedNames()));
onInput($("#seek"), "input", (index) => seek(Number(index)));
onInput($("#pace"), "change", () => (people() > 0 ? pause() : run()));
onInput($("#thinking"), "change", () => {});
cards.forEach((card, seat) => onInput($("select", card), "change", (name) => setUp(session.kind, session.seed, seatedNames().with(seat, name))));

// Files

$("#file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) command(() => openModel(file));
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const [file] = event.dataTransfer.files;
  if (file) command(() => openModel(file, cards[0].contains(event.target) ? 0 : 1));
});

// Keys. A control that was reached by Tab keeps its own; after a click, they still steer.

let isTabbing = false;
addEventListener("pointerdown", () => (isTabbing = false));
addEventListener("keydown", (event) => {
  const { code, key, target } = event;
  isTabbing ||= key === "Tab";
  if (key === "Escape" || (key === "Enter" && target === $("#seed"))) return canvas.focus({ preventScroll: true });
  const isOwned = target === $("#seed") || (isTabbing && target.matches(key === " " ? "button, input, select" : "select, #seek"));
  if (!session || isOwned || event.ctrlKey || event.metaKey || event.altKey) return;

  const action = STEERING.findIndex((codes) => codes.includes(code));
  const step = { ArrowLeft: -1, ArrowRight: 1 }[code];
  const shortcuts = { " ": buttons.main, n: newGame, ",": buttons.back, ".": buttons.forward, Home: () => seek(0), End: () => seek(last()) };
  const stepOrSteer = () => {
    if (people() > 0 && !isReviewing()) return steer(action);
    if (step && event.timeStamp > endedAt + LATE_KEY_MS) seek(at + step);
  };
  const task = action >= 0 ? stepOrSteer : shortcuts[key];
  if (!task) return;
  event.preventDefault();
  if (!isTabbing) canvas.focus({ preventScroll: true });
  command(task);
});

// Touch

COMPASS.forEach((action, place) => {
  if (action === null) return;
  const button = element("button", { textContent: ARROWS[action], value: action, ariaLabel: DIRECTIONS[action], tabIndex: -1 });
  button.style.gridArea = `${Math.floor(place / 3) + 1} / ${(place % 3) + 1}`;
  // A click comes only when the finger lifts, which is too late. A screen reader sends nothing else.
  button.addEventListener("pointerdown", () => button.disabled || command(() => steer(action)));
  button.addEventListener("click", ({ pointerType }) => pointerType === "" && command(() => steer(action)));
  $("#pad").append(button);
});

/** Where the finger last steered from, and the direction that it gave. */
let swipe = null;
canvas.addEventListener("pointerdown", ({ clientX, clientY }) => (swipe = { x: clientX, y: clientY }));
canvas.addEventListener("pointermove", ({ clientX: x, clientY: y, buttons: isDown }) => {
  if (!session || !swipe || !isDown || Math.hypot(x - swipe.x, y - swipe.y) < SWIPE_PIXELS) return;
  const stride = hasStar() ? 1 : 2;
  const eighths = stride * Math.round(Math.atan2(y - swipe.y, x - swipe.x) / (Math.PI / 4) / stride);
  const action = CLOCKWISE.at(eighths);
  if (action !== swipe.action) command(() => steer(action));
  // In real time a finger steers for as long as it is down. A turn takes one swipe.
  swipe = isTurnBased() ? null : { x, y, action };
});

addEventListener("hashchange", () => command(followLink));
document.addEventListener("visibilitychange", () => command(() => people() > 0 && pause()));
new ResizeObserver(() => session && requestAnimationFrame(draw)).observe($("#arena"));
act(() => startEngine().then(followLink));
