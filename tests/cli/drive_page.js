// Uses a replay page as a person would, and puts the outcome in its title.
// `expected` holds the record's names, output, scenes and text boards.

function check(what, actual, wanted) {
  const sorted = (_, value) => (value?.constructor === Object ? Object.entries(value).sort() : value);
  const [a, b] = [actual, wanted].map((value) => JSON.stringify(value, sorted));
  if (a !== b) throw new Error(`${what}: ${a} instead of ${b}`);
}

async function drive() {
  const texts = (selector) => [...document.querySelectorAll(selector)].map((node) => node.textContent);
  const press = (key) => document.body.dispatchEvent(new KeyboardEvent("keydown", { key, bubbles: true }));
  const wait = (time) => new Promise((resolve) => setTimeout(resolve, time));
  const place = () => $("#seek").valueAsNumber;
  const end = expected.scenes.length - 1;

  check("names", texts(".name"), expected.names);
  check("output", texts("pre"), expected.output);
  check("injected code ran", window.injected, undefined);
  const unordered = (scene) => ({ ...scene, items: scene.items.toSorted() });
  expected.scenes.forEach(({ snakes, items, round, level, idle }, index) =>
    check(`scene ${index}`, unordered(sceneAt(index)), unordered({ snakes, items, round, level, idle })));
  expected.boards.forEach((board, index) => check(`board ${index}`, textAt(index), board));
  check("the graph", [$("#chart").hidden, texts("#drops button").length > 0], [!expected.hasModel, expected.hasModel]);

  $("#start").click();
  const firstPicture = $("#board").toDataURL();
  for (const button of ["#forward", "#forward", "#back"]) $(button).click();
  check("stepping", place(), 1);
  check("the picture changes", $("#board").toDataURL() === firstPicture, false);
  check("values", texts("#compass .best").length > 0, expected.hasModel);
  for (const key of ["ArrowRight", "ArrowLeft", "ArrowLeft", "ArrowLeft"]) press(key);
  check("stepping back", [place(), $("#board").toDataURL() === firstPicture], [0, true]);

  $("#faster").click();
  check("faster", texts("#speed"), ["25 rounds/s"]);
  ["-", "-"].forEach(press);
  check("slower", texts("#speed"), ["10 rounds/s"]);
  $("#play").click();
  while (place() < 3) await wait(50);
  press(" ");
  const pausedAt = place();
  await wait(1000);
  check("pausing", [place(), texts("#play"), $("#verdict").hidden], [pausedAt, ["Play"], true]);

  $("#end").click();
  check("the end", [place(), $("#verdict").hidden], [end, false]);
  check("scores", texts(".score"), expected.scenes[end].snakes.map((snake) => `${snake.score}`));
  const space = new KeyboardEvent("keydown", { key: " ", bubbles: true, cancelable: true });
  check("Space is left to a button", [$("#back").dispatchEvent(space), place()], [true, end]);
  let saved;
  HTMLAnchorElement.prototype.click = function () { saved = this.download; };
  $("#text").click();
  check("the saved name", new RegExp(`^[\\w-]+-round-\\d+-move-${end}\\.txt$`).test(saved), true);
  check("cause", texts("#cause"), [expected.cause]);

  $("#seek").value = end - 2;
  $("#seek").dispatchEvent(new Event("input"));
  check("seeking", $("#verdict").hidden, true);
  press(" ");
  while ($("#verdict").hidden) await wait(50);
  check("playing stops at the end", [place(), texts("#play")], [end, ["Play"]]);
}

drive().then(() => (document.title = "all passed"), (error) => (document.title = error));
