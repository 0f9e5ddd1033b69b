// A game of Battlesnake, as battlesnake.rs writes it, and its panel.

const last = game.turns.length - 1;
const framesPerRound = 1;
const curves = game.names.map((_, seat) =>
  game.turns.flatMap(({ snakes }, index) => (snakes[seat].value === null ? [] : [[index, snakes[seat].value]])));

/** Each cell has two letters: its row and its column. */
const cellsOf = (text) => (text.match(/../g) ?? []).map((code) => 64 * number(code, 0) + number(code, 1));

function addPlayer(name, seat) {
  const card = instance("#player");
  card.style.setProperty("--seat", paints[`${SEATS[seat % SEATS.length]}-body`]);
  $(".name", card).textContent = $(".name", card).title = name;
  $("small", card).textContent = "long";
  $(".props", card).replaceChildren();
  $(".props", card).classList.add("muted", "lines");
  $("#players").append(card);
  return card;
}

function drawPlayer({ cells, health, status }, seat) {
  const card = cards[seat];
  card.style.setProperty("--share", `${health}%`);
  $(".score", card).textContent = cells.length / 2 || "";
  $("small", card).hidden = cells.length === 0;
  const outcome = cells.length === 0 ? "lost" : at === last && game.winner === seat ? "won" : "";
  Object.assign($(".outcome", card), { textContent: outcome.replace("lost", "out"), className: `outcome ${outcome}` });
  $(".props", card).textContent = status;
}

function draw() {
  const { turn, snakes, food, hazards } = game.turns[at];
  const items = (item, text) => cellsOf(text).map((cell) => [item, cell]);
  const bodies = snakes.map(({ cells }) => ({ cells: cellsOf(cells) }));
  drawBoard({ items: [...items("hazard", hazards), ...items("food", food)], snakes: bodies }, [], null);
  moveGraphCursor(at);
  snakes.forEach(drawPlayer);
  $("#progress").textContent = `turn ${turn}`;
  $("#verdict").hidden = at < last;
  drawControls();
}

function listMoments() {
  $("#rings").previousElementSibling.textContent = "Who went out";
  for (const [index, seat, text] of game.exits) addMoment($("#rings"), text, seat, Math.max(0, index - 1));
  listDrops(({ seat }) => seat, "on turn");
}

function savePicture(index) {
  const download = `${game.fileName}-turn-${game.turns[index].turn}.png`;
  Object.assign(document.createElement("a"), { href: canvas.toDataURL("image/png"), download }).click();
}

const cards = game.names.map(addPlayer);
for (const unused of ["#values", "#legend", "#text"]) $(unused).hidden = true;
