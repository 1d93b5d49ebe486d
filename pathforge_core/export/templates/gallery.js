// The gallery, on a page and in the report. Python gives it the cards, and which of them each filter
// and sort holds. This script only chooses among those and draws them.

const GAP = 6;
const CARD_PADDING = 14;
// A picture may be this many times smaller than asked for, if its card then fits on one line.
const SQUEEZE = 1.3;
const ROWS_IN_A_CHUNK = 2;
const SIZES = { min: 56, max: 280, step: 8 };
// Up to this many cards are all drawn, so that they print. Of more, only those near the screen are.
const FEW_CARDS = 60;
const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

// `place` reads and writes the parameters that hold the view.
class Gallery {
  constructor(root, data, place) {
    Object.assign(this, unpack(data.cards), { root, data, place, pictures: picturesOf(data) });
    this.count = element("span", { className: "pf-count", role: "status" });
    this.reason = element("p", { className: "pf-caption", hidden: true });
    this.list = element("div", { onkeydown: (event) => this.moveFocus(event) });
    this.dialog = element("dialog", { className: "pf-closeup", ariaLabel: "Enlarged pictures" });
    this.dialog.onkeydown = (event) => this.step(STEPS[event.key], event);
    this.dialog.onclick = ({ target }) => target === this.dialog && this.dialog.close();
    this.dialog.onclose = () => this.afterClosing();
    this.controls = data.layout === "browse" ? this.makeControls() : [];
    const labels = this.controls.map((control) => control.parentElement);
    const toolbar = labels.length && element("div", { className: "pf-toolbar" }, labels, this.count);
    root.className = `pf-gallery ${data.hasPictures ? "" : "pf-compact"}`;
    root.replaceChildren(...[toolbar, this.reason, this.list, this.dialog].filter(Boolean));
    this.resizing = new ResizeObserver(() => requestAnimationFrame(() => this.update()));
    this.resizing.observe(root);
    this.update();
    if (data.start) this.focus(Math.min(data.start, this.shown.length - 1), -1);
  }

  stop() {
    this.resizing.disconnect();
    this.nearness?.disconnect();
  }

  makeControls() {
    const labelled = (title, control, isStep = true) => {
      control.oninput = () => this.change({ [control.name]: control.value, zoom: "", hit: "" }, isStep);
      control.ariaLabel = title;
      element("label", {}, element("span", {}, title), control);
      return control;
    };
    const menus = [...this.filters, this.sort].map(({ title, parameter, options }) => {
      const choices = options.map(({ value, title }) => element("option", { value }, title));
      return labelled(title, element("select", { name: parameter }, choices));
    });
    const search = element("input", { type: "search", name: "query", placeholder: "Id or patient" });
    const size = element("input", { type: "range", name: "size", ...SIZES });
    return [...menus, labelled("Find", search, false), labelled("Size", size, false)];
  }

  // A step is an entry in the browser's history, as a choice is and a keystroke is not.
  change(changes, isStep) {
    this.place.write(changes, isStep);
    this.update();
  }

  // Draw what the parameters ask for, and leave alone what is as it should be.
  update() {
    const given = this.place.read();
    const chosen = ({ parameter, options }) =>
      options.find(({ value }) => value === given.get(parameter)) ?? options[0];
    const menus = this.controls.length ? [...this.filters, this.sort] : [];
    const query = this.controls.length ? (given.get("query") ?? "") : "";
    const size = this.tileSize(given);
    const values = [...menus.map((menu) => chosen(menu).value), query, size];
    this.controls.forEach((control, at) => control.value != values[at] && (control.value = values[at]));
    const state = JSON.stringify([values, this.root.clientWidth, this.isExpanded]);
    if (state !== this.state) {
      this.state = state;
      this.shown = matching(this.cards, menus.map(chosen), query);
      this.count.textContent = `${this.shown.length.toLocaleString("en")} shown`;
      const draw = { enlarged: this.drawViewers, strip: this.drawStrip }[this.data.layout] ?? this.drawList;
      draw.call(this, size);
    }
    for (const box of this.list.querySelectorAll("[type=checkbox]")) {
      box.checked = given.getAll("fix").includes(box.value);
    }
    if (this.chunks) this.enlarge(given.get("zoom"), given.get("hit"));
  }

  tileSize(given) {
    const asked = this.controls.length && Number(given.get("size"));
    return Math.max(SIZES.min, Math.min(SIZES.max, asked || (this.depth ? 88 : 128)));
  }

  drawViewers() {
    if (this.list.childElementCount) return;
    this.list.className = "pf-viewers";
    this.list.append(...this.cards.map(({ sample }) => viewer(sample, this.pictures, this.caption(sample))));
  }

  drawStrip() {
    if (this.list.childElementCount) return;
    const pictures = this.cards.map(({ sample }) => {
      const image = element("img", { src: this.pictures.address(sample.id), alt: "", onerror: () => image.remove() });
      const picture = element("button", { type: "button", className: "pf-picture", title: sample.label }, image, marked(sample.label));
      picture.dataset.changes = JSON.stringify({ ...this.data.link, label: sample.label });
      return picture;
    });
    this.list.className = "pf-strip";
    this.list.append(element("b", {}, "Click a label to see how the best run does on it"), element("div", {}, pictures));
  }

  // The cards fill the width, so a picture is only about as large as `size`.
  drawList(size) {
    const width = this.root.clientWidth || 1000;
    const fitting = (room, each) => Math.max(1, Math.round(room / each));
    const tiles = this.depth + (this.data.layout === "hits" ? 0 : 1) || 1;
    this.columns = this.data.layout === "hits" ? 1 : fitting(width, tiles * (size + GAP) + CARD_PADDING);
    const room = (width + GAP) / this.columns - GAP - CARD_PADDING + GAP;
    // Hits take further lines only where a single card is wider than the gallery.
    const most = this.columns > 1 ? Infinity : Math.max(2, Math.floor((room / (size + GAP)) * SQUEEZE));
    const across = Math.min(Math.max(tiles, this.data.layout === "hits" ? 5 : 1), most);
    const tile = Math.floor(room / across - GAP);
    this.list.style.cssText = `--columns: ${this.columns}; --tile: ${tile}px`;

    const length = Math.min(this.shown.length, (!this.isExpanded && this.data.limit) || Infinity);
    this.chunkSize = length > FEW_CARDS ? this.columns * ROWS_IN_A_CHUNK : length;
    this.chunks = Array.from({ length: Math.ceil(length / this.chunkSize) || 0 }, (_, at) => {
      const first = at * this.chunkSize;
      const cards = this.shown.slice(first, Math.min(length, first + this.chunkSize));
      return Object.assign(element("div", { className: "pf-chunk" }), { first, cards });
    });
    const all = button(`Show all ${this.shown.length}`, () => ((this.isExpanded = true), this.update()));
    const wasScrolled = this.root.getBoundingClientRect().top < 0;
    this.list.replaceChildren(...this.chunks.slice(0, 1));
    if (this.chunks.length) this.fill(this.chunks[0]);
    this.list.style.setProperty("--chunk", `${this.chunks[0]?.offsetHeight}px`);
    this.list.append(...this.chunks.slice(1), ...(length < this.shown.length ? [all] : []));
    if (wasScrolled && this.root.contains(document.activeElement)) this.root.scrollIntoView();
    this.watchNearness();
  }

  watchNearness() {
    this.nearness?.disconnect();
    if (this.chunks.length < 2) return;
    const follow = ({ target, isIntersecting }) => {
      if (isIntersecting) return this.fill(target);
      if (!target.childElementCount || target.contains(document.activeElement)) return;
      target.style.height = `${target.offsetHeight}px`;
      for (const image of target.querySelectorAll("img")) image.removeAttribute("src");
      target.replaceChildren();
    };
    const options = { root: this.root.closest("[data-testid=stMain]"), rootMargin: "250px" };
    this.nearness = new IntersectionObserver((entries) => entries.forEach(follow), options);
    for (const chunk of this.chunks) this.nearness.observe(chunk);
  }

  fill(chunk) {
    if (chunk.childElementCount) return;
    chunk.style.height = "";
    chunk.append(...chunk.cards.map((card, at) => this.drawCard(card, chunk.first + at)));
  }

  drawCard(card, row) {
    const results = card.results.map((result, at) => {
      const run = this.runs[at];
      const hits = card.hits.filter((hit) => hit.run === run);
      const tiles = hits.map((hit) => this.drawTile(hit.sample, row, card.hits.indexOf(hit), hit));
      const name = this.runs.length > 1 && run.name;
      const verdict = element("p", {}, result.predicted && marked(result.predicted, result.correct));
      verdict.append(details(result.support, name));
      const drawn = element("div", { className: "pf-answer" }, verdict, element("div", {}, tiles));
      if (name) drawn.style.setProperty("--run", run.color);
      return drawn;
    });
    const answers = element("div", { className: "pf-answers" }, results, this.drawMark(card));
    const own = this.data.layout !== "hits" && this.drawTile(card.sample, row, -1);
    return element("section", { className: `pf-card ${own && this.depth ? "pf-with-hits" : ""}` }, own, answers);
  }

  drawTile(sample, row, column, hit) {
    const src = this.data.hasPictures && this.pictures.address(sample.id);
    const image = src && element("img", { src, alt: "", onerror: () => this.explain(image, sample) });
    const onclick = () => this.change(this.zoomOn(row, column), true);
    const properties = { type: "button", className: "pf-picture", onclick, title: sample.label };
    const picture = element("button", properties, image, sample.label && marked(sample.label, hit?.isRight));
    picture.ariaLabel = `Enlarge ${sample.id}`;
    Object.assign(picture.dataset, { row, column });
    const score = hit && (hit.rank ? hit.score : "itself");
    const figures = element("span", { className: "pf-figures" }, details(sample.patient), details(score));
    const lines = [idOf(sample, this.data.toSlide), figures, details(sample.note)];
    const className = `pf-tile ${sample.id === this.data.outlined ? "pf-outlined" : ""}`;
    return element("figure", { className }, picture, element("figcaption", {}, lines));
  }

  drawMark({ mark, offer }) {
    if (!mark) return offer;
    const checked = this.place.read().getAll("fix").includes(mark);
    const box = element("input", { type: "checkbox", value: mark, checked });
    box.onchange = () => {
      const others = this.place.read().getAll("fix").filter((each) => each !== mark);
      this.change({ fix: box.checked ? [...others, mark] : others }, true);
    };
    return element("label", {}, this.data.toSlide && box, offer);
  }

  // Say once why a picture is missing.
  async explain(image, sample) {
    if (!image.getAttribute("src")) return;
    image.replaceWith(element("span", { className: "pf-missing" }, "no picture"));
    if (!this.reason.hidden) return;
    this.reason.hidden = false;
    const { reason = "" } = await this.pictures.about(sample.id);
    this.reason.textContent = reason && `${sample.id}: ${reason}`;
  }

  caption(sample, hit) {
    const score = hit?.score != null && `${hit.run.scoreName} ${hit.score}`;
    const place = hit && [hit.rank ? `rank ${hit.rank}` : "itself, not counted", score];
    const lines = details(sample.patient, sample.note, ...(place || []));
    return [sample.label && marked(sample.label, hit?.isRight), idOf(sample, this.data.toSlide), lines];
  }

  // A position is a card's row among those shown, and a hit's column: -1 stands for the card's sample.
  moved([row, column], [down, across]) {
    if (!this.depth) [down, across] = [across + down * (this.dialog.open ? 1 : this.columns), 0];
    const card = this.shown[row + down];
    const least = this.dialog.open && card?.hits.length ? 0 : -1;
    return card && [row + down, Math.min(card.hits.length - 1, Math.max(least, column + across))];
  }

  moveFocus(event) {
    const { row, column } = event.target.dataset;
    const next = row && STEPS[event.key] && this.moved([Number(row), Number(column)], STEPS[event.key]);
    if (!next) return;
    event.preventDefault();
    this.focus(...next);
  }

  focus(row, column) {
    const chunk = this.chunks[Math.floor(row / this.chunkSize)];
    if (!chunk) return;
    this.fill(chunk);
    const picture = chunk.querySelector(`[data-row="${row}"][data-column="${column}"]`);
    picture?.focus({ preventScroll: true });
    picture?.closest(".pf-card").scrollIntoView({ block: "nearest" });
  }

  // An arrow key that nothing else takes begins at the first picture on the screen.
  enter(event) {
    if (!STEPS[event.key] || !this.controls.length || this.dialog.open) return;
    if (!event.target.matches("body, a, [data-testid=stMain]")) return;
    const top = this.root.firstElementChild.getBoundingClientRect().bottom;
    const pictures = [...this.list.querySelectorAll(".pf-picture")];
    pictures.find((each) => each.getBoundingClientRect().top >= top)?.focus();
    event.preventDefault();
  }

  zoomOn(row, column) {
    const { sample, hits } = this.shown[row];
    return { zoom: sample.id, hit: hits[column]?.key ?? "" };
  }

  step(step, event) {
    const next = step && this.position && this.moved(this.position, step);
    if (step) event?.preventDefault();
    if (next) this.change(this.zoomOn(...next), false);
  }

  enlarge(id, key) {
    const card = id && this.cards.find(({ sample }) => sample.id === id);
    if (!card) return this.dialog.open && this.dialog.close();
    const hit = card.hits.find((each) => each.key === key) ?? card.hits[0];
    if (this.dialog.open && this.enlarged?.card === card && this.enlarged.hit === hit) return;
    // The query stays as it is, magnified or not, while its hits change beside it.
    const isSame = this.dialog.open && this.enlarged?.card === card;
    const own = isSame ? this.enlarged.own : viewer(card.sample, this.pictures, this.caption(card.sample));
    const other = hit && viewer(hit.sample, this.pictures, this.caption(hit.sample, hit));
    const row = this.shown.indexOf(card);
    this.enlarged = { card, hit, own };
    this.position = row < 0 ? null : [row, card.hits.indexOf(hit)];
    if (!this.dialog.childElementCount) this.dialog.append(this.makeHeader(), element("div", {}));
    const results = card.results.flatMap((result, at) =>
      hit && hit.run !== this.runs[at]
        ? []
        : [result.predicted && marked(result.predicted, result.correct), details(result.support, this.runs[at].name)],
    );
    const place = row >= 0 && details(`${row + 1} of ${this.shown.length}`);
    this.dialog.querySelector("header p").replaceChildren(...[place, ...results].filter(Boolean));
    this.dialog.lastChild.replaceWith(element("div", { className: "pf-viewers" }, own, other));
    if (!this.dialog.open) this.dialog.showModal();
    if (!this.dialog.contains(document.activeElement)) this.dialog.querySelector("[autofocus]").focus();
  }

  makeHeader() {
    const steps = this.depth
      ? { "↑ Previous": "ArrowUp", "↓ Next": "ArrowDown", "← Previous hit": "ArrowLeft", "→ Next hit": "ArrowRight" }
      : { "← Previous": "ArrowLeft", "→ Next": "ArrowRight" };
    const buttons = Object.entries(steps).map(([text, key]) => button(text, () => this.step(STEPS[key])));
    const close = Object.assign(button("Close", () => this.dialog.close()), { autofocus: true });
    return element("header", {}, element("p", {}), buttons, close);
  }

  afterClosing() {
    if (this.dialog.open) return;
    const isLinked = this.place.read().get("zoom") === this.enlarged.card.sample.id;
    if (isLinked) this.change({ zoom: "", hit: "" }, true);
    if (this.position) this.focus(...this.position);
  }
}

// Read what `Cards.json` wrote.
function unpack(json) {
  const { samples: rows, cards, runs, filters, sort } = JSON.parse(json);
  const samples = rows.map(([id, label, patient, note]) => ({ id, label, patient, note }));
  let depth = 0;
  const unpacked = cards.map(([index, results, mark, offer]) => {
    const card = { sample: samples[index], mark, offer, hits: [] };
    card.results = results.map(([predicted, correct, support, hits], at) => {
      depth = Math.max(depth, hits.length);
      for (const [position, [index, rank, score, isRight]] of hits.entries()) {
        const key = `${runs[at].id}:${position + 1}`;
        card.hits.push({ sample: samples[index], rank, score, isRight, run: runs[at], key });
      }
      return { predicted, correct, support };
    });
    return card;
  });
  return { cards: unpacked, runs, filters, sort, depth };
}

// `chosen` has an option of each filter, and last of the sort. `Cards.matching` does the same.
function matching(cards, chosen, query) {
  const kept = chosen.slice(0, -1).flatMap(({ rows }) => (rows ? [new Set(rows)] : []));
  const rows = chosen.at(-1)?.rows ?? [...cards.keys()];
  const passed = rows.filter((row) => kept.every((set) => set.has(row))).map((row) => cards[row]);
  const [typed, part] = [query.trim(), query.trim().toLowerCase()];
  if (!typed) return passed;
  if (cards.some(({ sample }) => sample.id === typed)) return passed.filter(({ sample }) => sample.id === typed);
  return passed.filter(({ sample }) => `${sample.id}\n${sample.patient}`.toLowerCase().includes(part));
}
