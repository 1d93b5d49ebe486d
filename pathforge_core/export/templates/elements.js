// What gallery.js and viewer.js share. Users' text only ever becomes a text node.

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.flat().filter(Boolean));
  return made;
}

function button(text, onclick) {
  return element("button", { type: "button", className: "pf-button", onclick }, text);
}

// A sign says what the colour says, for readers who cannot tell red from green.
function marked(text, isRight) {
  if (isRight == null) return element("b", { className: "pf-label" }, text);
  const className = `pf-label ${isRight ? "pf-right" : "pf-wrong"}`;
  return element("b", { className }, `${isRight ? "✓" : "✗"} ${text}`);
}

// `toSlide` holds the changes to the URL that open a slide's page. A report has none.
function idOf(sample, toSlide) {
  const properties = { className: "pf-id", title: sample.id };
  if (!toSlide) return element("span", properties, sample.id);
  const link = element("button", { ...properties, type: "button" }, sample.id);
  link.dataset.changes = JSON.stringify({ ...toSlide, sample: sample.id });
  return link;
}

function details(...parts) {
  const text = parts.filter((part) => part || part === 0).join(" · ");
  return text && element("span", { className: "pf-details", title: text }, text);
}

// Where pictures come from: the server, or the report itself.
function picturesOf({ source, embedded, base }) {
  if (!source) {
    const address = (id) => (Object.hasOwn(embedded, id) ? embedded[id] : "");
    return { address, about: async (id) => (address(id) ? {} : { reason: "There is no picture." }) };
  }
  const address = (sample, more) => `${base}_picture?${new URLSearchParams({ source, sample, ...more })}`;
  const about = (id) =>
    fetch(address(id, { part: "about" }))
      .then((response) => response.json())
      .catch(() => ({ reason: "The picture could not be loaded. Reload the page." }));
  return { address, about };
}
