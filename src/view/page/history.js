// Unpacks the `game` that mod.rs and history.rs write. A cell is 64 * row + column.

const { moves, marks, values, positionValues } = game.history;
const last = moves.length;
const isDuel = game.kind === "duel";

const ITEMS = ["food", "obstacle", "speed", "star"];
const DIRECTIONS = ["down", "right", "left", "up", "down-right", "up-right", "up-left", "down-left"];
const STRIDES = [64, 1, -1, -64, 65, -63, -65, 63];
const COMPASS = [6, 3, 5, 2, null, 1, 7, 0, 4];

function moveAt(index) {
  const code = number(moves, index);
  return { direction: code & 7, seat: (code >> 3) & 1, newRounds: (code >> 4) & 1, isFatal: code >> 5 };
}

// A snake is a stretch of its trail, so a frame only needs to know where the stretch ends.
const trails = game.snakes.map((cells) => [...cells].reverse());
const trailEnds = trails.map((trail) => new Uint32Array(last + 1).fill(trail.length));
const rounds = new Uint32Array(last + 1).fill(game.firstRound);
for (let index = 0; index < last; index++) {
  const { direction, seat, newRounds, isFatal } = moveAt(index);
  if (!isFatal) trails[seat].push(trails[seat].at(-1) + STRIDES[direction]);
  trails.forEach((trail, seat) => (trailEnds[seat][index + 1] = trail.length));
  rounds[index + 1] = rounds[index] + newRounds;
}

// A mark lists the items that came or went since the one before.
const lying = new Set();
for (const mark of marks) {
  for (const code of mark.items.match(/.../g) ?? []) if (!lying.delete(code)) lying.add(code);
  mark.lying = [...lying].map((code) => [ITEMS[number(code, 0)], 64 * number(code, 1) + number(code, 2)]);
}

const markAt = (index) => marks.findLast((mark) => mark.at <= index);
const moverAt = (index) => (index < last ? moveAt(index).seat : game.lastMover);

const framesPerRound = trails.length;
// For each snake, the frames in which the model has a value for it, with that value.
const curves = trails.map((_, seat) =>
  positionValues.map((value, index) => [index, value]).filter(([index, value]) => value !== null && moverAt(index) === seat));

function sceneAt(index) {
  const mark = markAt(index);
  const elapsed = rounds[index] - rounds[mark.at];
  const snakes = mark.snakes.map(([score, hasStar, speedRounds], seat) => {
    const end = trailEnds[seat][index];
    const length = game.snakes[seat].length + score - marks[0].snakes[seat][0];
    const cells = trails[seat].slice(end - length, end).reverse();
    return { cells, score, has_star: hasStar, speed_rounds: Math.max(0, speedRounds - elapsed) };
  });
  return { snakes, items: mark.lying, round: rounds[index], level: mark.level, idle: mark.idle + elapsed };
}
