// The panel of the duel and of solo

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
  drawControls();
}

function listMoments() {
  for (const [{ seat, moves }, text] of game.rings) addMoment($("#rings"), text, SEATS.indexOf(seat), moves[0]);
  listDrops(({ seat }) => SEATS.indexOf(seat), isDuel ? "in round" : "at move");
}

const ringsAt = (index) =>
  game.rings.map(([ring]) => ring).filter(({ moves }) => moves[0] <= index && index <= moves[1]);

const cards = trails.map((_, seat) => addPlayer(seat));
$("#legend").hidden = !isDuel;
