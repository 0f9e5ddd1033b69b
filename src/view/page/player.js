// The controls

let at = 0;
let speed = game.speed;
let timer = null;

function seek(index) {
  clearInterval(timer);
  timer = null;
  at = Math.max(0, Math.min(last, index));
  draw();
}

function play() {
  let [before, owed] = [performance.now(), 0];
  if (at === last) at = 0;
  timer = setInterval(() => {
    const now = performance.now();
    // A tab in the background is woken rarely, and should not race ahead.
    owed += (Math.min(now - before, 250) / 1000) * speed * framesPerRound;
    before = now;
    if (owed < 1) return;
    at += Math.floor(owed);
    owed %= 1;
    if (at >= last) seek(last);
    else draw();
  }, 16);
  draw();
}

function drawControls() {
  $("#seek").value = at;
  $("#play").textContent = timer === null ? "Play" : "Pause";
  $("#speed").textContent = `${speed} rounds/s`;
}

function setSpeed(rate) {
  speed = rate ?? speed;
  draw();
}

const buttons = {
  start: () => seek(0),
  back: () => seek(at - 1),
  play: () => (timer === null ? play() : seek(at)),
  forward: () => seek(at + 1),
  end: () => seek(last),
  picture: () => savePicture(at),
  text: () => saveText(at),
  slower: () => setSpeed(game.speeds.findLast((rate) => rate < speed)),
  faster: () => setSpeed(game.speeds.find((rate) => rate > speed)),
};
const keys = {
  Home: buttons.start, ArrowLeft: buttons.back, " ": buttons.play, ArrowRight: buttons.forward, End: buttons.end,
  "-": buttons.slower, "+": buttons.faster, "=": buttons.faster,
  PageUp: () => seek(at - JUMP), PageDown: () => seek(at + JUMP),
};

for (const [id, action] of Object.entries(buttons)) $(`#${id}`).addEventListener("click", action);
$("#seek").addEventListener("input", (event) => seek(event.target.valueAsNumber));
// Space pauses after a click, while one who came by the keyboard keeps the focus.
addEventListener("click", (event) => event.detail > 0 && event.target.closest?.("button, summary")?.blur());
addEventListener("resize", () => [drawGraph(), draw()]);
addEventListener("keydown", (event) => {
  if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
  // Space presses what has the focus.
  if (event.key === " " && event.target.closest?.("button, summary")) return;
  event.preventDefault();
  keys[event.key]();
});

const rootStyle = document.documentElement.style;
for (const [name, colour] of Object.entries(paints)) rootStyle.setProperty(`--${name}`, colour);
rootStyle.setProperty("--shape", (game.columns + 1) / (game.rows + 1));
document.title = `${game.names.slice(0, cards.length).join(" vs ")} · snake-arena`;
$("#result").textContent = game.verdict.result;
$("#cause").textContent = game.verdict.cause;
$("#model").textContent = `${game.hasChances ? "Probability" : "Value"} of each move`;
$("#seek").max = last;
listMoments();
drawGraph();
play();
