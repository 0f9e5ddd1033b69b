// Turns the buttons, the form and dropped files into actions, and starts the page.
"use strict";

async function saveRecord() {
  const [extension, text] = await ask({ ask: "record", at: last() });
  const href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  element("a", { href, download: `${session.names.join("-vs-")}-${session.setup.seed}.${extension}` }).click();
}

async function copyLink() {
  const isCopied = await navigator.clipboard?.writeText(location.href).then(() => true, () => false);
  const caveat = session.seated.some(({ isOwn }) => isOwn) ? " It will ask for your model file." : "";
  notify(`${isCopied ? "Copied a link" : "The address bar holds a link"} to this seed and these players.${caveat}`);
}

/** Gives up every download. Those that are still wanted then start anew. */
const retry = () => downloadOnly([]);

const buttons = {
  main: SHORTCUTS[" "],
  back: SHORTCUTS[","],
  forward: SHORTCUTS["."],
  new: newGame,
  again: newGame,
  watch: watchTheRest,
  rethink: retry,
  save: saveRecord,
  link: copyLink,
};
for (const [id, task] of Object.entries(buttons)) $(`#${id}`).addEventListener("click", () => command(task));
for (const id of ["open", "supply"]) $(`#${id}`).addEventListener("click", () => $("#file").click());
// Before there is a game, it is the engine that has not come.
$("#retry").addEventListener("click", () => (session ? act(retry) : location.reload()));
$("#notice button").addEventListener("click", () => notify(""));

/** Acts on the value that a control has now, because drawing may reset it before the task's turn. */
function onInput(control, type, task) {
  control.addEventListener(type, ({ target, target: { value } }) => command(() => task(value, target)));
}
onInput($("#game"), "change", changeGame);
onInput($("#snakes"), "change", (count) => changeSnakes(Number(count)));
onInput($("#seed"), "change", (seed) => change({ seed }));
onInput($("#players"), "change", (name, { id }) => changeSeat(SEATS.indexOf(id), name));
onInput($("#seek"), "input", (index) => seek(Number(index)));
onInput($("#pace"), "change", () => (people() > 0 ? pause() : run()));
onInput($("#mind"), "change", () => {});

$("#file").addEventListener("change", ({ target }) => {
  const [file] = target.files;
  target.value = "";
  if (file) command(() => openFile(file));
});
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  const [file] = event.dataTransfer.files;
  const seat = [...cards].findIndex((card) => card.contains(event.target));
  if (file) command(() => openFile(file, seat < 0 ? undefined : seat));
});

addEventListener("hashchange", () => command(followLink));
document.addEventListener("visibilitychange", () => command(() => people() > 0 && pause()));
new ResizeObserver(() => session && requestAnimationFrame(draw)).observe(canvas);
act(() => startEngine().then(followLink).finally(() => session || showBanner(["The game could not start"], ["retry"])));
