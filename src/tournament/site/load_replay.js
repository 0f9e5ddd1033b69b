"use strict";
// Opens game.html?N: loads the data of game N, and then the player.

function load(file) {
  return new Promise((onload, onerror) =>
    document.body.append(Object.assign(document.createElement("script"), { src: file, onload, onerror })));
}

const home = Object.assign(document.createElement("a"), { href: "../index.html", textContent: "← Standings" });
document.querySelector("aside").prepend(home);
// Chat programs add parameters of their own to a link.
const gameNumber = [...new URLSearchParams(location.search).keys()].find((key) => /^\d+$/.test(key));
load(`${Number(gameNumber)}.js`)
  .then(() => {
    home.hash = `table/${stage}`;
    game.fileName = `${gameNumber}-${game.fileName}`;
    return load("player.js");
  })
  .catch(() => document.querySelector("main").replaceChildren("This tournament has no such replay.", home));
