// Follows a tournament site's links as a person would, and puts the outcome in its title.
// `expected` holds the markup that an entrant has in its name and its error.

async function drive() {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const shows = (text) => {
    if (!document.querySelector("main").textContent.includes(text)) throw new Error(`no ${text} at ${location.hash}`);
  };
  const follow = (anchor) => new Promise((resolve) => {
    addEventListener("hashchange", resolve, { once: true });
    anchor.click();
  });
  const named = (text) => all("a").find((anchor) => anchor.textContent.includes(text));

  ["Grade", "95% interval", "cannot run", expected].forEach(shows);
  await follow(named(expected));
  ["does not compile", `${expected}/bot.h`].forEach(shows);
  await follow(named("Standings"));
  await follow(named("李四"));
  ["Forfeits", "games: answered `9`"].forEach(shows);
  await follow(named("Standings"));
  await follow(all(".cross td a")[0]);
  if (window.injected) throw new Error("injected code ran");
  return all("a[href*=replays]").map((anchor) => anchor.getAttribute("href")).join(" ");
}

drive().then((links) => (document.title = `passed ${links}`), (error) => (document.title = error));
