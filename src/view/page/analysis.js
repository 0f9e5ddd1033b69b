// What explains the game: its rings, and the graph of a model's value.

const graph = $("#graph");
const graphPen = graph.getContext("2d");
const GRAPH_MARGIN = { left: 40, right: 8, top: 8, bottom: 8 };
const [lowest, highest] = positionValues.reduce(
  ([low, high], value) => [Math.min(low, value ?? 0), Math.max(high, value ?? 0)], [0, 1]);

/** Adds a line that leads to the position after so many moves. */
function addMoment(list, text, seat, moves, title = text) {
  const button = Object.assign(document.createElement("button"), { textContent: text, title, className: "moment" });
  button.style.setProperty("--seat", paints[`${SEATS[seat]}-body`]);
  button.addEventListener("click", () => seek(moves));
  list.append(button);
  list.closest(".card").hidden = false;
}

function listMoments() {
  for (const [{ seat, moves }, text] of game.rings) addMoment($("#rings"), text, SEATS.indexOf(seat), moves[0]);
  const bySize = [...game.drops].sort(([a], [b]) => b.before - b.after - (a.before - a.after));
  for (const [{ seat, moves, round, before, after }, sentence] of bySize) {
    const text = `−${(before - after).toFixed(2)} ${isDuel ? "in round" : "at move"} ${round}`;
    addMoment($("#drops"), text, SEATS.indexOf(seat), moves, sentence);
  }
  $("#chart").hidden = positionValues.length === 0;
  $("#chart h2").textContent = `The position's value to ${isDuel ? "each" : "the"} snake, by ${game.model}`;
}

const ringsAt = (index) =>
  game.rings.map(([ring]) => ring).filter(({ moves }) => moves[0] <= index && index <= moves[1]);

const graphWidth = () => graph.clientWidth - GRAPH_MARGIN.left - GRAPH_MARGIN.right;

function graphPoint(index, value) {
  const { left, top, bottom } = GRAPH_MARGIN;
  const height = graph.clientHeight - top - bottom;
  return [left + (graphWidth() * index) / Math.max(last, 1), top + (height * (highest - value)) / (highest - lowest)];
}

function strokeGraph(points, paint, width) {
  Object.assign(graphPen, { strokeStyle: paints[paint], lineWidth: width, lineJoin: "round" });
  graphPen.beginPath();
  points.forEach((point) => graphPen.lineTo(...graphPoint(...point)));
  graphPen.stroke();
}

/** Draws the curves, which change only with the window's size. */
function drawGraph() {
  if (positionValues.length === 0) return;
  Object.assign(graph, { width: graph.clientWidth * devicePixelRatio, height: graph.clientHeight * devicePixelRatio });
  graphPen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(graphPen, { font: "12px system-ui", textAlign: "right", textBaseline: "middle", fillStyle: paints.muted });
  const hasRoomForZero = Math.min(highest, -lowest) > (highest - lowest) / 8;
  for (const value of hasRoomForZero ? [lowest, 0, highest] : [lowest, highest]) {
    strokeGraph([[0, value], [last, value]], "wall", 1);
    graphPen.fillText((value / 1000).toFixed(2), GRAPH_MARGIN.left - 6, graphPoint(0, value)[1]);
  }
  const points = positionValues.map((value, index) => [index, value]).filter(([, value]) => value !== null);
  trails.forEach((_, seat) =>
    strokeGraph(points.filter(([index]) => moverAt(index) === seat), `${SEATS[seat]}-body`, 1.5));
  for (const [{ moves, before, after }] of game.drops) {
    strokeGraph([[moves, 1000 * before], [moves, 1000 * after]], "crash", 3);
    graphPen.fillStyle = paints.crash;
    graphPen.beginPath();
    graphPen.arc(...graphPoint(moves, 1000 * before), 4, 0, 2 * Math.PI);
    graphPen.fill();
  }
}

function moveGraphCursor(index) {
  if (positionValues.length > 0) $("#cursor").style.left = `${graphPoint(index, 0)[0]}px`;
}

graph.addEventListener("click", (event) => seek(Math.round((last * (event.offsetX - GRAPH_MARGIN.left)) / graphWidth())));
