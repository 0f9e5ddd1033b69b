// What explains the game: its moments, and the graph of a model's value.

const graph = $("#graph");
const graphPen = graph.getContext("2d");
const GRAPH_MARGIN = { left: 40, right: 8, top: 8, bottom: 8 };
const [lowest, highest] = curves.flat().reduce(
  ([low, high], [, value]) => [Math.min(low, value), Math.max(high, value)], [0, 1]);

/** Adds a line that leads to the position after so many moves. */
function addMoment(list, text, seat, moves, title = text) {
  const button = Object.assign(document.createElement("button"), { textContent: text, title, className: "moment" });
  button.style.setProperty("--seat", paints[`${SEATS[seat % SEATS.length]}-body`]);
  button.addEventListener("click", () => seek(moves));
  list.append(button);
  list.closest(".card").hidden = false;
}

function listDrops(seatOf, when) {
  const bySize = [...game.drops].sort(([a], [b]) => b.before - b.after - (a.before - a.after));
  for (const [drop, sentence] of bySize) {
    const text = `−${(drop.before - drop.after).toFixed(2)} ${when} ${drop.round}`;
    addMoment($("#drops"), text, seatOf(drop), drop.moves, sentence);
  }
  $("#chart").hidden = !game.model;
  $("#chart h2").textContent = `The position's value to ${curves.length > 1 ? "each" : "the"} snake, by ${game.model}`;
}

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
  if (!game.model) return;
  Object.assign(graph, { width: graph.clientWidth * devicePixelRatio, height: graph.clientHeight * devicePixelRatio });
  graphPen.scale(devicePixelRatio, devicePixelRatio);
  Object.assign(graphPen, { font: "12px system-ui", textAlign: "right", textBaseline: "middle", fillStyle: paints.muted });
  const hasRoomForZero = Math.min(highest, -lowest) > (highest - lowest) / 8;
  for (const value of hasRoomForZero ? [lowest, 0, highest] : [lowest, highest]) {
    strokeGraph([[0, value], [last, value]], "wall", 1);
    graphPen.fillText((value / 1000).toFixed(2), GRAPH_MARGIN.left - 6, graphPoint(0, value)[1]);
  }
  curves.forEach((points, seat) => strokeGraph(points, `${SEATS[seat % SEATS.length]}-body`, 1.5));
  for (const [{ moves, before, after }] of game.drops) {
    strokeGraph([[moves, 1000 * before], [moves, 1000 * after]], "crash", 3);
    graphPen.fillStyle = paints.crash;
    graphPen.beginPath();
    graphPen.arc(...graphPoint(moves, 1000 * before), 4, 0, 2 * Math.PI);
    graphPen.fill();
  }
}

function moveGraphCursor(index) {
  if (game.model) $("#cursor").style.left = `${graphPoint(index, 0)[0]}px`;
}

graph.addEventListener("click", (event) => seek(Math.round((last * (event.offsetX - GRAPH_MARGIN.left)) / graphWidth())));
