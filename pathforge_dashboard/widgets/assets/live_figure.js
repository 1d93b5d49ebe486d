// Keeps a figure mounted from one rerun to the next. It follows figures.js and address.js.

function loadPlotly(src) {
  return (window.plotlyIsLoaded ??= new Promise((onload) => {
    document.head.append(Object.assign(document.createElement("script"), { src, onload }));
  }));
}

function followClick(changes) {
  window.awaitsGallery = true; // See live_gallery.js.
  go(changes);
}

export default function ({ data, parentElement }) {
  const root = parentElement.querySelector(".pf-figure");
  root.dataset.clicks = data.clicks;
  if (root.shown === data.figure) return;
  root.shown = data.figure;
  root.style.cssText = `--least: ${data.leastWidth}px; height: ${data.height}px`;
  loadPlotly(basePath(data.page) + data.plotly).then(async () => {
    await plot(root, JSON.parse(root.shown), followClick);
    // The sidebar can change a figure's width without changing the window's.
    const fit = () => root.offsetWidth && root.offsetWidth !== root._fullLayout.width && window.Plotly.Plots.resize(root);
    (root.resizing ??= new ResizeObserver(fit)).observe(root);
  });
}
