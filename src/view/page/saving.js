// Saving a position as a picture, or as the text board of docs/formats.md.

const BODY_SYMBOLS = "v><^3971";
const ITEM_SYMBOLS = { food: "*", obstacle: "#", speed: "S", star: "X" };

/** The notes under the board: those of the latest mark, moved on by the rounds since. */
function notesAt(index) {
  const { round, idle } = sceneAt(index);
  if (!isDuel) return { round, idle };
  const mark = markAt(index);
  const marked = Object.fromEntries(game.history.notes[mark.notes].split(" ").map((note) => note.split("=")));
  const notes = { turn: SEATS[moverAt(index)], round, level: mark.level, idle, ...marked };
  if (index === mark.at || !notes.speed) return notes;

  const elapsed = round - rounds[mark.at];
  if (notes.speed !== "none") {
    const left = mark.snakes[SEATS.indexOf(notes.speed)][2];
    notes.speed_counter = Number(notes.speed_counter) + Math.min(elapsed, left + 1);
    if (elapsed > left) notes.speed = "none";
  }
  if (elapsed > 0) notes.doubled = notes.speed;
  notes.second_move = moverAt(index - 1) === moverAt(index);
  return notes;
}

function textAt(index) {
  const { snakes, items } = sceneAt(index);
  const rows = Array.from({ length: game.rows }, () => Array(game.columns).fill("."));
  const put = (cell, symbol) => (rows[(cell >> 6) - 1][(cell & 63) - 1] = symbol);
  items.forEach(([item, cell]) => put(cell, ITEM_SYMBOLS[item]));
  snakes.forEach(({ cells }, seat) => cells.forEach((cell, place) =>
    put(cell, place === 0 ? "WP"[seat] : BODY_SYMBOLS[STRIDES.indexOf(cells[place - 1] - cell)])));
  const notes = Object.entries(notesAt(index)).map((note) => note.join("="));
  const ending = index === last && game.endingNote ? [game.endingNote] : [];
  return [...rows.map((row) => row.join("")), notes.join(" "), ...ending, ""].join("\n");
}

function download(index, extension, href) {
  const name = `${game.fileName}-round-${rounds[index]}-move-${index}.${extension}`;
  Object.assign(document.createElement("a"), { href, download: name }).click();
}

const savePicture = (index) => download(index, "png", canvas.toDataURL("image/png"));
const saveText = (index) => download(index, "txt", `data:text/plain,${encodeURIComponent(textAt(index))}`);
