// What the pages of all games share.

const $ = (selector, within = document) => within.querySelector(selector);
const instance = (template) => $(template).content.firstElementChild.cloneNode(true);
const number = (text, index) => text.charCodeAt(index) - 63;

const paints = Object.fromEntries(game.palette.map(([name, rgb]) => [name, `rgb(${rgb})`]));
const SEATS = Object.keys(paints).filter((name) => name.endsWith("-head")).map((name) => name.replace("-head", ""));
const ARROWS = "↓→←↑↘↗↖↙";
const JUMP = 50;
