// Mounts the gallery on a page, where its view is kept in the URL. It follows the gallery's scripts.

// The gallery is drawn at once. The server hears of a change when the keys have rested this long.
const REST_MILLISECONDS = 250;
const DRAWING_MILLISECONDS = 120;

const inAddress = {
  pending: {},
  read() {
    const given = new URLSearchParams(window.location.search);
    // What the visitor chooses is no longer one of a copied link's defaults.
    const pinned = (given.get("pinned") ?? "").split(".").filter((name) => !(name in this.pending));
    for (const [name, value] of Object.entries({ ...this.pending, pinned: pinned.join(".") })) {
      given.delete(name);
      for (const each of [value].flat().filter(Boolean)) given.append(name, each);
    }
    return given;
  },
  write(changes, isStep) {
    Object.assign(this.pending, changes, { page: "" });
    this.path = window.location.pathname;
    clearTimeout(this.timer);
    if (isStep) this.flush("pushState");
    else this.timer = setTimeout(() => this.flush("replaceState"), REST_MILLISECONDS);
  },
  flush(method) {
    const url = new URL(window.location.href);
    url.search = this.read();
    this.pending = {};
    if (url.pathname !== this.path) return;
    window.history[method]({}, "", url);
    // Streamlit reruns the page on this event, which can wait until the new pictures are asked for.
    setTimeout(() => window.dispatchEvent(new PopStateEvent("popstate")), DRAWING_MILLISECONDS);
  },
};

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".pf-gallery");
  const given = JSON.stringify({ ...data, toSlide: null, start: null });
  if (root.given === given) {
    root.gallery.data.toSlide = data.toSlide;
    return root.gallery.update();
  }
  root.stop?.();
  const listening = new AbortController();
  const gallery = new Gallery(root, { ...data, base: basePath(data.page) }, inAddress);
  const stop = () => (listening.abort(), gallery.stop());
  const whileMounted = (listener) => (event) => (root.isConnected ? listener(event) : stop());
  // What a click on a figure brings up may lie below the screen.
  if (window.awaitsGallery && root.getBoundingClientRect().top > window.innerHeight - 200) {
    root.style.scrollMarginTop = "45vh";
    root.scrollIntoView({ behavior: "smooth" });
  }
  window.awaitsGallery = false;
  Object.assign(root, { given, gallery, stop });
  window.addEventListener("popstate", whileMounted(() => gallery.update()), listening);
  window.addEventListener("keydown", whileMounted((event) => gallery.enter(event)), listening);
}
