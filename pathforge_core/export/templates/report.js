// The report's script. Python has drawn every screen, so this only chooses the one that the address
// after # asks for. It follows the gallery's scripts.

// Where no screen has all that an address asks for, the earlier of these count for more.
const PRIORITIES = ["task", "experiment", "where", "slice", "row", "run", "mode", "view", "metric"];

const byId = (id) => document.getElementById(id);
const same = (one = [], other = []) => JSON.stringify(one) === JSON.stringify(other);

async function unpacked(id) {
  const text = atob(byId(id).textContent);
  const bytes = new Uint8Array(text.length).map((_, at) => text.charCodeAt(at));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
}

const report = JSON.parse(await unpacked("data"));
let shown, galleries = [], plotly, pictures;

// An address is a page and its parameters, each of which is a list of values.
function currentAddress() {
  const [, page, query] = window.location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const given = new URLSearchParams(query);
  return { page: page || "runs", state: Object.fromEntries([...given.keys()].map((name) => [name, given.getAll(name)])) };
}

function hashOf({ page, state }) {
  const query = new URLSearchParams(Object.entries(state).flatMap(([name, all]) => all.map((each) => [name, each])));
  return `#/${page === "runs" ? "" : page}${query.size ? "?" : ""}${query}`;
}

// Return the screen that fits an address best, and the parameters in which it does not fit.
function nearest({ page, state }) {
  const ofPage = report.screens.filter((screen) => screen.page === page);
  let screens = ofPage.length ? ofPage : report.screens;
  const unmet = ofPage.length ? [] : ["/"];
  for (const name of new Set([...PRIORITIES, ...Object.keys(state)])) {
    if (!screens.some((screen) => name in screen.state)) continue;
    const wanted = state[name]?.length ? state[name] : screens[0].state[name];
    const exact = screens.filter((screen) => same(screen.state[name], wanted));
    // A run leads to its comparison with the baseline, and that back to the run.
    const related = name === "run" ? screens.filter((screen) => screen.state.run?.at(-1) === wanted?.at(-1)) : [];
    if (!exact.length) unmet.push(name);
    screens = [exact, related, screens].find((each) => each.length);
  }
  return { screen: screens[0], unmet };
}

// Return the address that some changes lead to, or nothing if the report does not hold that view.
function destination({ "/": page, ...changes }) {
  const state = { ...currentAddress().state, ...(page === undefined ? shown.state : {}) };
  for (const [name, value] of Object.entries(changes)) state[name] = [value ?? []].flat().filter(Boolean);
  const address = { page: page === undefined ? shown.page : page || "runs", state };
  const { screen, unmet } = nearest(address);
  if ("row" in changes && !same(state.row, screen.state.row)) return null;
  const isHeld = (name) =>
    !state[name].length ||
    (name in screen.state ? !unmet.includes(name) : address.page === "queries" && report.inGallery.includes(name));
  if (unmet.includes("/") || !Object.keys(changes).every(isHeld)) return null;
  if (page === undefined && screen === shown) return null;
  // A model that the page lacks stays in the address, so that the notice says so.
  const hasModels = report.screens.some((each) => each.page === screen.page && !same(each.state.where, screen.state.where));
  for (const name of unmet) if (name !== "where" || !hasModels) state[name] = screen.state[name] ?? [];
  return address;
}

function go(address, method = "pushState") {
  window.history[method](null, "", hashOf(address));
  route();
}

function route() {
  const address = currentAddress();
  const { screen, unmet } = nearest(address);
  const isKnown = (name) => ["order", ...report.inGallery].includes(name) || report.screens.some(({ state }) => name in state);
  byId("notice").hidden = !unmet.length && Object.keys(address.state).every(isKnown);
  if (screen !== shown) draw(screen);
  for (const gallery of galleries) gallery.update();
  for (const table of document.querySelectorAll("[data-orders]")) sort(table, address.state.order?.[0]);
  drawMenu();
}

function draw(screen) {
  const [root, isSamePage] = [byId("screen"), screen.page === shown?.page];
  const focused = isSamePage && document.activeElement.ariaLabel;
  if (!isSamePage) window.scrollTo(0, 0);
  for (const gallery of galleries) gallery.stop();
  for (const figure of root.querySelectorAll(".js-plotly-plot")) window.Plotly.purge(figure);
  shown = screen;
  root.innerHTML = screen.html;
  root.querySelectorAll("[data-changes]").forEach(unlinkIfDead);
  galleries = [...root.querySelectorAll("[data-gallery]")].map(mountGallery);
  root.querySelectorAll("[data-figure]").forEach(drawFigure);
  [...root.querySelectorAll("select")].find((menu) => menu.ariaLabel === focused)?.focus();
}

function unlinkIfDead(linked) {
  const changes = JSON.parse(linked.dataset.changes);
  const isLive = "order" in changes && !("/" in changes) ? linked.closest("[data-orders]") : destination(changes);
  if (isLive || linked.closest(".pf-tabs")) return;
  if (linked.parentElement.matches(".pf-link")) linked.parentElement.remove();
  else if (linked.matches("button")) linked.replaceWith(...linked.childNodes);
  else for (const name of ["data-changes", "tabindex"]) linked.removeAttribute(name);
}

function drawMenu() {
  const chapters = [...document.querySelectorAll("[data-chapter]")];
  const isShown = (chapter) => Object.entries(JSON.parse(chapter.dataset.chapter)).every(([name, x]) => same(shown.state[name], x));
  const at = chapters.findIndex(isShown);
  const leftBehind = Object.fromEntries(report.local.map((name) => [name, null]));
  chapters.forEach((chapter, position) => (chapter.hidden = position !== at));
  for (const link of chapters[at].querySelectorAll("a")) {
    link.href = hashOf(destination({ "/": link.dataset.page, ...leftBehind }));
    link.ariaCurrent = link.dataset.page === shown.page ? "page" : null;
  }
  const results = byId("menu").querySelector("select");
  if (results) results.selectedIndex = at;
  byId("menu").hidden = false;
}

// Python has listed the rows in each order. The headings of groups keep their places.
function sort(wrapper, order) {
  const body = wrapper.querySelector("tbody");
  const lines = (wrapper.lines ??= [...body.rows]);
  const rows = lines.filter((line) => !line.matches(".heading"));
  const positions = [...(new Map(Object.entries(JSON.parse(wrapper.dataset.orders))).get(order) ?? rows.keys())];
  body.replaceChildren(...lines.map((line) => (line.matches(".heading") ? line : rows[positions.shift()])));
  for (const heading of wrapper.querySelectorAll("th button")) {
    const own = JSON.parse(heading.dataset.changes).order;
    const isSorted = order === own || order === reversed(own);
    heading.parentElement.ariaSort = isSorted ? (order.includes(":-") ? "descending" : "ascending") : null;
  }
}

function reversed(order) {
  return order.replace(/:(-?)/, (_, minus) => (minus ? ":" : ":-"));
}

function mountGallery(root) {
  const data = report.galleries[root.dataset.gallery];
  pictures ??= JSON.parse(byId("pictures").textContent);
  const embedded = Object.fromEntries(Object.entries(data.embedded).map(([id, at]) => [id, pictures[at]]));
  const read = () => new URLSearchParams(window.location.hash.split("?")[1]);
  const write = (changes, isStep) => {
    const { page, state } = currentAddress();
    for (const [name, value] of Object.entries(changes)) state[name] = [value].flat().filter(Boolean);
    window.history[isStep ? "pushState" : "replaceState"](null, "", hashOf({ page, state }));
    drawMenu();
  };
  return new Gallery(root, { ...data, embedded }, { read, write });
}

async function drawFigure(root) {
  await (plotly ??= unpacked("plotly").then((text) => document.head.append(element("script", { text }))));
  if (!root.isConnected) return;
  await plot(root, JSON.parse(root.dataset.figure), follow);
}

function follow(changes) {
  if ("order" in changes && !("/" in changes)) {
    const { page, state } = currentAddress();
    const order = same(state.order, [changes.order]) ? reversed(changes.order) : changes.order;
    return go({ page, state: { ...state, order: [order] } });
  }
  const address = destination(changes);
  if (address) go(address);
}

byId("screen").addEventListener("click", ({ target }) => {
  const linked = target.closest("[data-changes]");
  if (linked) follow(JSON.parse(linked.dataset.changes));
});
byId("screen").addEventListener("keydown", ({ target, key }) => key === "Enter" && target.matches("tr") && target.click());
byId("screen").addEventListener("change", ({ target }) => target.matches(".pf-controls select") && follow(JSON.parse(target.value)));
byId("menu").addEventListener("change", ({ target }) => {
  const { "/": page, state } = JSON.parse(target.value);
  go({ page, state });
});
window.addEventListener("hashchange", route);
window.addEventListener("keydown", (event) => galleries.forEach((gallery) => gallery.enter(event)));
window.addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((each) => (each.open = true)));
go(window.location.hash ? currentAddress() : report.opening, "replaceState");
