// What a network thinks of the frame on show.
"use strict";

/** The engine's numbers, or the `problem` that it has with the position. */
let thoughts = null;

/** The seat whose move is judged. Where all move at once, the visitor chooses it. */
const subject = () => (session.kind === "battlesnake" ? Number($("#subject").value) : mover());

/** In a live game it is the subject's network, or else another snake's, or else the first shipped one. */
function thinker() {
  if (session.file) return findPlayer(session.kind, $("#critic").value);
  return [session.seated[subject()], ...session.seated, firstNetwork(session.kind)].find(({ model }) => model);
}

async function think() {
  thoughts = null;
  if (!$("#thinking").checked || !isReady(thinker())) return;
  thoughts = await ask({ ask: "think", at, seat: subject(), model: thinker().model }).catch(({ message }) => ({ problem: message }));
}

/** Lists the snakes, and chooses the person's or else the winner's, which has the most moves. */
function drawSubjects() {
  const option = (name, seat) => new Option(session.file ? name : `${SEATS[seat]}: ${name}`, seat);
  $("#subject").replaceChildren(...session.names.map(option));
  $("#subject").value = session.frames.at(-1).winner ?? mover();
}

/** Lists the networks that can judge an opened game, and chooses the one that came last. */
function drawCritics() {
  const networks = playersOf(session.kind).filter(({ name, model }) => name === model);
  $("#critic").replaceChildren(...networks.map(({ name }) => new Option(name, name)));
  $("#critic").value = networks.at(-1).name;
}

function thinkerNews() {
  const { model, isOwn } = thinker();
  const who = session.file ? session.names[subject()] : SEATS[subject()];
  if (!isReady(thinker())) return isOwn ? `${model} is not open yet` : downloadNews(thinker()).join(" · ");
  if (thoughts?.problem) return `${model} cannot judge this turn: ${thoughts.problem}`;
  if (!thoughts) return frame().movers.includes(subject()) ? "The game is over" : `${who} is out`;
  return `${model} on ${session.kind === "solo" ? "the" : `${who}'s`} move`;
}

function drawThoughts() {
  const { moves = [], hasChances, value, winning = null } = thoughts ?? {};
  const best = Math.max(...moves.filter((number) => number !== null));
  const played = frame().snakes?.[subject()].played ?? null;
  $("#mind").classList.toggle("open", $("#thinking").checked);
  $("#mind").classList.toggle("empty", moves.length === 0);
  $("#mind").style.setProperty("--seat", bodyPaint(subject()));
  $("#thinker").textContent = thinkerNews();
  $("#rethink").hidden = !downloads.has(pathOf(thinker()));
  $("#compass").replaceChildren(...COMPASS.map((action) => {
    const number = moves[action] ?? null;
    if (number === null) return element("div", { textContent: "·" });
    const shown = hasChances ? `${Math.round(100 * number)}%` : number.toFixed(2);
    const className = `${number === best ? "best" : "move"} ${action === played ? "played" : ""}`;
    return element("div", { textContent: `${ARROWS[action]} ${shown}`, className });
  }));
  $("#numbers").textContent = `${hasChances ? "Probability" : "Expected reward"} of each move${session.file ? " (framed: played)" : ""}`;
  const chance = `${Math.round(100 * winning)}%`;
  $("#outlook").textContent = winning === null ? `Position's value: ${value?.toFixed(2)}` : `${capital(SEATS[subject()])} to win: about ${chance}`;
  $("#chance").style.cssText = `--share: ${chance}; opacity: ${Number(winning !== null)}`;
}
