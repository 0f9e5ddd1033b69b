// Turns keys and touches into moves.
"use strict";

const DIRECTIONS = ["down", "right", "left", "up", "down-right", "up-right", "up-left", "down-left"];
/** By action, the keys' places on the keyboard, whatever its layout. */
const STEERING = ["ArrowDown KeyS Numpad2", "ArrowRight KeyD Numpad6", "ArrowLeft KeyA Numpad4", "ArrowUp KeyW Numpad8",
  "KeyC Numpad3", "KeyE Numpad9", "KeyQ Numpad7", "KeyZ Numpad1"].map((codes) => codes.split(" "));
/** The actions, clockwise from the right. */
const CLOCKWISE = [1, 4, 0, 7, 2, 6, 3, 5];
const SWIPE_PIXELS = 24;

// Keys. A control that was reached by Tab keeps its own; after a click, they still steer.

const SHORTCUTS = {
  " ": () => mainAction()[1]?.(),
  n: newGame,
  ",": () => seek(at - 1),
  ".": () => seek(at + 1),
  Home: () => seek(0),
  End: () => seek(last()),
};

let isTabbing = false;
addEventListener("pointerdown", () => (isTabbing = false));
addEventListener("keydown", (event) => {
  const { code, key, target } = event;
  isTabbing ||= key === "Tab";
  if (key === "Escape" || (key === "Enter" && target === $("#seed"))) return canvas.focus({ preventScroll: true });
  const isOwned = target === $("#seed") || (isTabbing && target.matches(key === " " ? "button, input, select" : "select, #seek"));
  if (!session || isOwned || event.ctrlKey || event.metaKey || event.altKey) return;

  const action = STEERING.findIndex((codes) => codes.includes(code));
  const step = { ArrowLeft: -1, ArrowRight: 1 }[code];
  // In the last frame of a person's game an arrow is meant to steer, even if it comes too late.
  const steerOrStep = () => (hasPerson() && at === last() ? steer(action) : step && seek(at + step));
  const task = action >= 0 ? steerOrStep : SHORTCUTS[key];
  if (!task) return;
  event.preventDefault();
  canvas.focus({ preventScroll: true });
  command(task);
});

// Touch

COMPASS.forEach((action, place) => {
  if (action === null) return;
  const button = element("button", { textContent: ARROWS[action], value: action, ariaLabel: DIRECTIONS[action], tabIndex: -1 });
  button.style.gridArea = `${Math.floor(place / 3) + 1} / ${(place % 3) + 1}`;
  button.classList.toggle("duel-only", action >= 4);
  // A click comes only when the finger lifts, which is too late. A screen reader sends nothing else.
  button.addEventListener("pointerdown", () => button.disabled || command(() => steer(action)));
  button.addEventListener("click", ({ pointerType }) => pointerType === "" && command(() => steer(action)));
  $("#pad").append(button);
});

/** Where the finger last steered from, and the direction that it gave. */
let swipe = null;
canvas.addEventListener("pointerdown", ({ clientX, clientY }) => (swipe = { x: clientX, y: clientY }));
canvas.addEventListener("pointermove", ({ clientX: x, clientY: y, buttons: isDown }) => {
  if (!session || !swipe || !isDown || Math.hypot(x - swipe.x, y - swipe.y) < SWIPE_PIXELS) return;
  const stride = hasStar() ? 1 : 2;
  const eighths = stride * Math.round(Math.atan2(y - swipe.y, x - swipe.x) / (Math.PI / 4) / stride);
  const action = CLOCKWISE.at(eighths);
  if (action !== swipe.action) command(() => steer(action));
  // In real time a finger steers for as long as it is down. A turn takes one swipe.
  swipe = isTurnBased() ? null : { x, y, action };
});
