// Handles clicks in the page's own HTML. It follows address.js.

function follow(event) {
  const linked = event.target.closest?.("[data-changes]");
  const isPress = event.type === "click" || (event.key === "Enter" && linked?.tagName === "TR");
  const opensTab = linked?.tagName === "A" && (event.ctrlKey || event.metaKey || event.shiftKey);
  if (!linked || !isPress || opensTab) return;
  event.preventDefault();
  go(JSON.parse(linked.dataset.changes));
}

function tick({ target }) {
  const table = target.closest("[data-ticked]");
  if (!table) return;
  const others = JSON.parse(table.dataset.ticked).filter((run) => run !== target.value);
  const run = target.checked ? [...others, target.value] : others;
  table.dataset.ticked = JSON.stringify(run); // The next tick may come before the next drawing.
  go({ ...JSON.parse(table.dataset.onTick), [table.dataset.ticks]: run });
}

export default function ({ data }) {
  basePath(data.page);
  let focused = "";
  const remember = ({ target }) => (focused = target.id?.startsWith("pf-") ? target.id : "");
  // Each drawing makes the elements anew, so the focus is put back.
  const restore = () => {
    if (focused && document.activeElement === document.body) {
      document.getElementById(focused)?.focus({ preventScroll: true });
    }
  };
  const observer = new MutationObserver(restore);
  observer.observe(document.body, { childList: true, subtree: true });
  for (const box of document.querySelectorAll("[data-ticked] input[type=checkbox]")) {
    if (box.checked !== box.defaultChecked) tick({ target: box }); // Ticked before this script started.
  }
  const listening = new AbortController();
  const listeners = { click: follow, keydown: follow, change: tick, focusin: remember };
  for (const [type, listener] of Object.entries(listeners)) {
    document.addEventListener(type, listener, { capture: true, signal: listening.signal });
  }
  return () => (observer.disconnect(), listening.abort());
}
