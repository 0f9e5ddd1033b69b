// The words over the board: what the game waits for, how to start, and its result.
"use strict";

/** `offers` are the ids of the buttons to show. Without lines there is no banner. */
function showBanner(lines = [], offers = []) {
  $("#banner").hidden = lines.length === 0;
  [...$("#banner div").children].forEach((line, index) => write(line, lines[index] ?? ""));
  for (const button of $("#banner").querySelectorAll("button")) button.hidden = !offers.includes(button.id);
}

function headline(winner) {
  if (session.kind === "solo") return winner === null ? "Game over" : "A perfect game";
  if (winner === null) return "A draw";
  if (session.file) return `${session.names[winner]} wins`;
  if (session.names.filter((name) => name === PERSON).length !== 1) return `${capital(SEATS[winner])} wins`;
  return isPerson(winner) ? "You win" : "You lose";
}

function bannerContents() {
  const { scene, verdict, winner } = frame();
  const awaited = session.missing.find((player) => !isReady(player));
  if (awaited?.isOwn) return [["A model is missing", `Open “${awaited.name}”, or choose another bot.`, "A link holds only its name."], ["supply"]];
  if (awaited) return [[...downloadNews(awaited), "You can also choose another bot."], ["retry"]];
  if (verdict) return [[headline(winner), `${verdict.result}.`, verdict.cause], session.file ? [] : ["again"]];
  if (ownExit()) return [["You are out", ownExit()], ["again", "watch"]];
  if (!canSteer() || isRunning || scene.round > session.frames[0].scene.round) return [];
  const how = matchMedia("(pointer: coarse)").matches ? "Swipe, or tap an arrow," : "Press an arrow key";
  return [[people() > 1 ? "Take turns" : `You are ${SEATS[mover()]}`, `${how} to start.`]];
}

function drawBanner() {
  showBanner(...bannerContents());
  // It keeps clear of the cell that matters.
  const [, y] = centre(frame().crash ?? snakesOnShow()[mover()].cells[0] ?? 0);
  $("#banner").className = y > game.rows / 2 + 1 ? "high" : "low";
}
