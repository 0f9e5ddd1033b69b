// Shows the `tournament` that mod.rs writes. The address's # chooses the page.

const { entrants, tables, isShared } = tournament;
for (const one of tables.flatMap((table) => table.standings)) one.name = entrants[one.entrant].name;
const keyOf = (entrant) => entrants[entrant].key;
const games = tournament.games.map(([number, stage, seated, winner, ending, food, rounds, forfeits, hasReplay]) =>
  ({ number, stage, seated, winner, ending, food, rounds, forfeits, hasReplay }));
const ENDINGS = { target: "target reached", death: "collision", timeout: "idle limit", forfeit: "forfeit" };

/** An element. Strings among `children` become text, and never markup. */
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

const link = (href, ...children) => element("a", { href }, ...children);
const muted = (...children) => element("p", { className: "muted" }, ...children);
const heading = (text) => element("h2", {}, text);
/** A name that may break only between its parts. */
const breakable = (name) => name.split(/([_/.])/).flatMap((part, index) => (index % 2 ? [part, element("wbr")] : part));
const entrantLink = (entrant, show = breakable) => link(`#entrant/${keyOf(entrant)}`, element("bdi", {}, show(entrants[entrant].name)));
const eloFormat = new Intl.NumberFormat("en", { signDisplay: "exceptZero", maximumFractionDigits: 0, useGrouping: false });
const signed = (elo) => eloFormat.format(elo).replace("-", "−");
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const titleOf = (stage) => tables[stage].title.replace(/^(final|group \d+)$/, (own) => own[0].toUpperCase() + own.slice(1));
const replayLink = ({ number, hasReplay }) =>
  hasReplay ? link(`${isShared ? "" : "site/"}replays/game.html?${number}`, `▶\uFE0E\u00A0${number}`) : element("span", {}, `${number} (no record)`);
const standingOf = (stage, entrant) => tables[stage].standings.find((one) => one.entrant === entrant);

/** A table of `rows`. A column is its title, its classes, and what it shows of a row. */
function listing(columns, rows) {
  const line = (tag, show) =>
    element("tr", {}, columns.map((column) => element(tag, { className: column[1] }, show(column))));
  const body = rows.map((row) => line("td", ([, , show]) => show(row)));
  return element("div", { className: "scroll" }, element("table", {}, line("th", ([title]) => title), body));
}

// Tables

function standingsTable({ standings }, rows = standings) {
  const rated = standings.filter((one) => one.elo !== null);
  const low = Math.min(...rated.map((one) => one.elo_low));
  const high = Math.max(...rated.map((one) => one.elo_high));
  const place = (elo) => (100 * (elo - low)) / (high - low);
  const plot = (one) => element("div", {},
    element("i", { style: `left: ${place(one.elo_low)}%; right: ${100 - place(one.elo_high)}%` }),
    element("b", { style: `left: ${place(one.elo)}%` }));
  const interval = (one) => `${signed(one.elo_low)} to ${signed(one.elo_high)}`;
  const ifRated = (show) => (one) => (one.elo === null ? "" : show(one));
  const rating = (one) => (one.cannot_run ? element("span", { className: "lost" }, "cannot run") : ifRated(() => signed(one.elo))(one));
  const aside = (one) => element("small", { className: "narrow muted" }, element("br"), ifRated(() => "Elo ")(one), rating(one), ifRated(() => ` (${interval(one)})`)(one));
  return listing([
    ["Rank", "", (one) => one.rank],
    ["Name", "name", (one) => [entrantLink(one.entrant), aside(one)]],
    ...(standings[0].grade === null ? [] : [["Grade", "grade", (one) => one.grade]]),
    ["Points", "", (one) => one.points],
    ["Won", "wide", (one) => one.wins],
    ["Drawn", "wide", (one) => one.draws],
    ["Lost", "wide", (one) => one.losses],
    ["Forfeits", "wide", (one) => element("span", { className: one.forfeits ? "lost" : "muted" }, one.forfeits)],
    ["Food", "", (one) => one.food],
    ["Elo", "wide", rating],
    ["95% interval", "wide muted", ifRated(interval)],
    ["", "wide plot", ifRated(plot)],
  ], rows);
}

function crossTable({ standings, cross }, stage) {
  const cell = (one, other, [wins, draws, losses]) => {
    if (one === other) return element("td", { style: "background: var(--line)" });
    const lead = (wins - losses) / (wins + draws + losses);
    const tint = `color-mix(in srgb, var(--${lead > 0 ? "won" : "lost"}) ${40 * Math.abs(lead)}%, transparent)`;
    const title = `${one.name} against ${other.name}: ${wins} won, ${draws} drawn, ${losses} lost`;
    const points = link(`#pair/${stage}/${keyOf(one.entrant)}/${keyOf(other.entrant)}`, 3 * wins + draws);
    return element("td", { title, style: `background: ${tint}` }, points);
  };
  const numbers = standings.map((one, index) => element("th", { title: one.name }, index + 1, element("span", {}, one.name)));
  const rows = standings.map((one, index) => element("tr", {},
    element("th", { title: one.name }, `${index + 1} `, entrantLink(one.entrant, String)),
    standings.map((other, column) => cell(one, other, cross[index][column]))));
  const table = element("table", { className: "cross" }, element("tr", {}, element("th"), numbers), rows);
  return element("div", { className: "scroll" }, table);
}

const ownForfeit = (game, entrant) => game.forfeits[game.seated.indexOf(entrant)];

/** `shown` from the side of `entrant`. A game without a winner is drawn, or else lost by both. */
function gamesTable(shown, entrant) {
  const seat = (game) => game.seated.indexOf(entrant);
  const result = (game) => (game.winner === seat(game) ? "won" : game.winner === null && game.ending === "timeout" ? "drawn" : "lost");
  const ending = (game) => {
    const own = ownForfeit(game, entrant);
    if (own === null) return game.ending === "forfeit" ? "opponent's forfeit" : ENDINGS[game.ending];
    return [ENDINGS.forfeit, element("span", { className: "wide" }, `: ${own}`)];
  };
  return listing([
    ["Replay", "", replayLink],
    ["Against", "name", (game) => entrantLink(game.seated[1 - seat(game)])],
    ["As", "wide", (game) => ["white", "pink"][seat(game)]],
    ["Result", "", (game) => element("span", { className: result(game) }, result(game))],
    ["Food", "", (game) => `${game.food[seat(game)]}–${game.food[1 - seat(game)]}`],
    ["Rounds", "wide", (game) => game.rounds],
    ["Ending", "words", ending],
  ], shown);
}

/** Each reason among `forfeited`, with its games. */
function forfeitList(forfeited, entrant) {
  return [...new Set(forfeited.map((game) => ownForfeit(game, entrant)))].flatMap((reason) => {
    const its = forfeited.filter((game) => ownForfeit(game, entrant) === reason);
    return [element("p", {}, `${count(its.length, "game")}: ${reason}`), element("nav", {}, its.map(replayLink))];
  });
}

const restNote = (shown, total) => (shown.length < total
  ? muted(`These are ${shown.length} of ${total}.`, isShared ? [] : [" All are in ", link("games.csv", "games.csv"), " and the records folder."])
  : null);

// Pages

function tablePage(stage = 0) {
  const table = tables[stage];
  const { gamesInAll, gamesPerPair, seed, version } = tournament;
  const stages = tables.map((_, other) =>
    (other === stage ? element("b", {}, titleOf(other)) : link(`#table/${other}`, titleOf(other))));
  const top = [
    element("h1", {}, "Tournament"),
    muted(`${count(entrants.length, "entrant")} played ${count(gamesInAll, "game")}, ${gamesPerPair} for each pair.`),
    tables.length > 1 ? element("nav", {}, stages) : null,
  ];
  const absent = tournament.absent.filter((one) => one.stage === stage);
  if (table.standings.length === 0) return [top, muted("No entrant reached the final.")];
  return [
    top,
    heading(tables.length > 1 ? titleOf(stage) : "Standings"),
    muted("A win is 3 points and a draw 1; food breaks a tie. Elo is strength above the mean of this table."),
    standingsTable(table),
    absent.length === 0 ? [] : [heading("No entry"), listing([["Name", "name", (one) => one.name], ["Why", "words", (one) => one.reason]], absent)],
    heading("Cross table"),
    muted("The points of each row against each column. Choose a cell to watch its games."),
    crossTable(table, stage),
    isShared ? [] : [
      heading("Files"),
      element("p", {}, "This page is for your eyes only. The folder ", link("site/index.html", "site"), " is made to be shared."),
      element("nav", {}, ["grades.csv", "standings.csv", "cross-table.csv", "games.csv", "results.json"].map((file) => link(file, file))),
    ],
    muted(`Played by snake-arena ${version} with seed ${seed}.`),
  ];
}

function entrantPage(entrant) {
  const { name, error } = entrants[entrant];
  const stages = [...tables.keys()].filter((stage) => standingOf(stage, entrant));
  const total = (key) => stages.reduce((sum, stage) => sum + standingOf(stage, entrant)[key], 0);
  const own = games.filter((game) => game.seated.includes(entrant));
  const forfeited = own.filter((game) => ownForfeit(game, entrant) !== null);
  const top = [
    link(`#table/${stages[0]}`, "← Standings"),
    element("h1", {}, name),
    muted(`${total("wins")} won, ${total("draws")} drawn and ${total("losses")} lost, with ${count(total("forfeits"), "forfeit")}.`),
    stages.flatMap((stage) => [
      tables.length > 1 ? heading(titleOf(stage)) : null,
      standingsTable(tables[stage], [standingOf(stage, entrant)]),
    ]),
  ];
  if (error !== null) return [...top, heading("It does not compile or start"), element("pre", {}, error)];
  return [
    ...top,
    forfeited.length === 0 ? [] : [heading("Forfeits"), ...forfeitList(forfeited, entrant), restNote(forfeited, total("forfeits"))],
    [heading("Games"), gamesTable(own, entrant), restNote(own, total("games"))],
  ];
}

function pairPage(stage, one, other) {
  const own = games.filter((game) => game.stage === stage && [one, other].every((it) => game.seated.includes(it)));
  return [
    link(`#table/${stage}`, "← Standings"),
    element("h1", {}, entrantLink(one), " against ", entrantLink(other)),
    gamesTable(own, one),
    restNote(own, tournament.gamesPerPair),
  ];
}

function show() {
  const [name, ...parts] = location.hash.slice(1).split("/");
  const [first, [own, ...rest]] = [Number(parts[0]), parts.map((key) => entrants.findIndex((one) => one.key === key))];
  const page = () => {
    if (name === "entrant" && entrants[own]) return entrantPage(own);
    if (name === "pair" && tables[first] && rest.length === 2 && rest.every((it) => entrants[it])) return pairPage(first, ...rest);
    return name === "table" && tables[first] ? tablePage(first) : tablePage();
  };
  document.querySelector("main").replaceWith(element("main", {}, ...page()));
  document.title = `${document.querySelector("h1").textContent} · snake-arena`;
}

// Each step of the history keeps its place, also within the tables, which browsers forget.
history.scrollRestoration = "manual";
const scrollers = () => [document.scrollingElement, ...document.querySelectorAll(".scroll")];
const keepPlace = () => history.replaceState(scrollers().map((one) => [one.scrollLeft, one.scrollTop]), "");

function visit() {
  show();
  scrollers().forEach((one, index) => one.scrollTo(...(history.state?.[index] ?? [0, 0])));
}

addEventListener("click", keepPlace);
addEventListener("scrollend", keepPlace, true);
addEventListener("hashchange", visit);
visit();
