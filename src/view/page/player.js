// The panel

const instance = (template) => $(template).content.firstElementChild.cloneNode(true);

function addPlayer(seat) {
  const card = instance("#player");
  card.style.setProperty("--seat", paints[`${SEATS[seat]}-body`]);
  $(".name", card).textContent = $(".name", card).title = game.names[seat];
  $(".props", card).hidden = !isDuel;
  $("#players").append(card);
  if (game.output[seat]) {
    const output = instance("#output");
    $("summary", output).textContent = `What ${game.names[seat]} printed`;
    $("pre", output).textContent = game.output[seat];
    $("#legend").before(output);
  }
  return card;
}

function drawPlayer(snake, seat) {
  const card = cards[seat];
  card.style.setProperty("--share", `${(100 * snake.score) / game.target}%`);
  $(".score", card).textContent = snake.score;
  const outcome = at < last || !isDuel || (game.winner === null && !game.isAnnulled) ? "" : game.winner === seat ? "won" : "lost";
  Object.assign($(".outcome", card), { textContent: outcome, className: `outcome ${outcome}` });
  $(".star", card).textContent = snake.has_star ? "★ diagonals" : "";
  $(".speed", card).textContent = snake.speed_rounds ? `ϟ double speed ${snake.speed_rounds}` : "";
}

function drawValues(byAction, played) {
  const best = Math.max(...byAction.filter((value) => value !== null));
  $("#values").hidden = byAction.length === 0;
  $("#compass").replaceChildren(...COMPASS.map((action) => {
    const [box, value] = [document.createElement("div"), byAction[action] ?? null];
    const shown = game.hasChances ? `${(value / 10).toFixed(1)}%` : (value / 1000).toFixed(3);
    box.textContent = value === null ? "·" : `${ARROWS[action]} ${shown}`;
    box.classList.toggle("best", value === best);
    box.classList.toggle("played", action === played);
    return box;
  }));
}

function draw() {
  const scene = sceneAt(at);
  const next = at < last ? moveAt(at) : null;
  moveGraphCursor(at);
  drawBoard(scene, ringsAt(at), next ? null : game.crash);
  scene.snakes.forEach(drawPlayer);
  drawValues(values[at] ?? [], next?.direction);
  $("#progress").textContent = isDuel ? `round ${scene.round} · level ${scene.level}` : `move ${scene.round}`;
  $("#idle").textContent = `without food: ${scene.idle} of ${game.idleLimit}`;
  $("#next").textContent = next ? `next: ${isDuel ? SEATS[next.seat] : ""} ${DIRECTIONS[next.direction]}` : "";
  $("#verdict").hidden = next !== null;
  $("#seek").value = at;
  $("#play").textContent = timer === null ? "Play" : "Pause";
  $("#speed").textContent = `${speed} rounds/s`;
}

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
    owed += (Math.min(now - before, 250) / 1000) * speed * trails.length;
    before = now;
    if (owed < 1) return;
    at += Math.floor(owed);
    owed %= 1;
    if (at >= last) seek(last);
    else draw();
  }, 16);
  draw();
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
const cards = trails.map((_, seat) => addPlayer(seat));
document.title = `${game.names.slice(0, trails.length).join(" vs ")} · snake-arena`;
$("#result").textContent = game.verdict.result;
$("#cause").textContent = game.verdict.cause;
$("#model").textContent = `${game.hasChances ? "Probability" : "Value"} of each move`;
$("#legend").hidden = !isDuel;
$("#seek").max = last;
listMoments();
drawGraph();
play();
