// The board, drawn in units of one cell

const canvas = $("#board");
const pen = canvas.getContext("2d");
const centre = (cell) => [(cell & 63) + 0.5, (cell >> 6) + 0.5];

function line(points, width, paint) {
  Object.assign(pen, { lineWidth: width, strokeStyle: paints[paint], lineCap: "round", lineJoin: "round" });
  pen.beginPath();
  points.forEach((point) => pen.lineTo(...point));
  pen.stroke();
}

function shape(paint, trace) {
  pen.fillStyle = paints[paint];
  pen.beginPath();
  trace();
  pen.fill();
}

const disc = ([x, y], radius, paint) => shape(paint, () => pen.arc(x, y, radius, 0, 2 * Math.PI));

function drawItem([item, cell]) {
  const [x, y] = centre(cell);
  if (item === "food") disc([x, y], 0.32, item);
  else if (item === "hazard") shape(item, () => pen.rect(x - 0.48, y - 0.48, 0.96, 0.96));
  else if (item === "obstacle") shape(item, () => pen.roundRect(x - 0.44, y - 0.44, 0.88, 0.88, 0.16));
  else shape(item, () => game.outlines[item].forEach(([dx, dy]) => pen.lineTo(x + 0.56 * dx, y + 0.56 * dy)));
}

function drawSnake({ cells }, seat) {
  if (cells.length === 0) return;
  const colour = SEATS[seat % SEATS.length];
  const points = cells.map(centre);
  const [[x, y], neck = [x - 1, y]] = points;
  const heading = Math.atan2(y - neck[1], x - neck[0]);
  // In a wrapped game of Battlesnake, a body jumps from edge to edge.
  const isLink = (to, index) => Math.hypot(to[0] - points[index][0], to[1] - points[index][1]) < 2;
  points.slice(1).forEach((to, index) => isLink(to, index) && line([points[index], to], 0.66, `${colour}-body`));
  disc([x, y], 0.48, `${colour}-head`);
  for (const angle of [heading - 0.95, heading + 0.95]) {
    disc([x + 0.25 * Math.cos(angle), y + 0.25 * Math.sin(angle)], 0.1, "floor");
  }
}

function drawBoard(scene, rings, crash) {
  const { rows, columns } = game;
  const size = Math.ceil((canvas.clientWidth * devicePixelRatio) / (columns + 1));
  Object.assign(canvas, { width: size * (columns + 1), height: size * (rows + 1) });
  pen.setTransform(size, 0, 0, size, -size / 2, -size / 2);
  shape("wall", () => pen.roundRect(0.5, 0.5, columns + 1, rows + 1, 0.4));
  shape("floor", () => pen.rect(1, 1, columns, rows));
  for (let row = 1; row <= rows; row++) {
    for (let column = 1; column <= columns; column++) disc([column + 0.5, row + 0.5], 0.06, "wall");
  }
  rings.forEach(({ food: [row, column] }) => disc([column + 0.5, row + 0.5], 0.56, "crash"));
  scene.items.forEach(drawItem);
  scene.snakes.forEach(drawSnake);
  if (crash === null) return;
  const [x, y] = centre(crash);
  for (const slope of [0.36, -0.36]) line([[x - 0.36, y - slope], [x + 0.36, y + slope]], 0.28, "crash");
}
