// One enlarged picture. A click magnifies that spot, and the run's selected tiles are outlined.

const WHOLE = [0, 0, 1, 1];
const MAGNIFICATION = 4;
const MOST_CROPS = 30;
const CROP_PIXELS = 160;

function viewer(sample, pictures, caption) {
  const frame = element("div", { className: "pf-frame" });
  const tools = element("p", { className: "pf-tools" });
  const crops = element("div", { className: "pf-crops" });
  pictures.about(sample.id).then((about) => {
    if (about.viewer) {
      const link = { href: about.viewer, target: "_blank", rel: "noreferrer" };
      tools.append(element("a", link, "Open in your viewer"));
    }
    if (about.remark) tools.append(element("small", {}, about.remark));
    if (about.reason) frame.append(element("p", { className: "pf-reason" }, about.reason));
    else showPicture(sample.id, pictures, about, { frame, tools, crops });
  });
  const figcaption = element("figcaption", {}, caption, tools);
  return element("figure", { className: "pf-viewer" }, frame, figcaption, crops);
}

// A box is a part of the picture, as [left, top, width, height] in shares of the whole.
function showPicture(id, pictures, about, { frame, tools, crops }) {
  const { width, height, microns, tiles = [] } = about;
  const part = (box, side = "") => pictures.address(id, { part: "large", box, side });
  const image = element("img", { alt: id });
  const overlay = element("div", { className: "pf-overlay" });
  const reason = element("p", { className: "pf-reason", hidden: true }, "This part cannot be read.");
  const sheet = element("div", { className: "pf-sheet" }, image, overlay);
  const back = button("Whole slide", () => show(WHOLE));
  let shown = WHOLE;

  // The longer side of a box, and of the frame, in pixels.
  const span = (box) => Math.max(box[2] * width, box[3] * height);
  const finest = () => Math.max(frame.clientWidth, 200);
  const canMagnify = () => span(shown) > 1.2 * finest();

  function around(x, y, pixels) {
    const [across, down] = [Math.min(1, pixels / width), Math.min(1, pixels / height)];
    const start = (middle, length) => Math.max(0, Math.min(1 - length, middle - length / 2));
    return [start(x, across), start(y, down), across, down];
  }

  function magnify(x, y) {
    show(around(x, y, Math.max(finest(), span(shown) / MAGNIFICATION)));
  }

  function show(box) {
    shown = box;
    back.hidden = box === WHOLE;
    sheet.ariaBusy = "true";
    image.src = part(box);
  }

  // The outlines and the scale bar change together with the pixels that they are about.
  image.onload = () => {
    sheet.ariaBusy = "false";
    reason.hidden = true;
    sheet.style.setProperty("--aspect", image.naturalWidth / image.naturalHeight);
    sheet.classList.toggle("pf-magnifies", canMagnify());
    overlay.replaceChildren(...tiles.map((tile) => outline(tile, shown)));
    if (microns) overlay.append(scaleBar(shown[2] * width * microns));
  };
  image.onerror = () => (reason.hidden = false);
  sheet.onclick = ({ clientX, clientY }) => {
    if (!canMagnify()) return show(WHOLE);
    const drawn = sheet.getBoundingClientRect();
    const [x, y] = [(clientX - drawn.left) / drawn.width, (clientY - drawn.top) / drawn.height];
    magnify(shown[0] + x * shown[2], shown[1] + y * shown[3]);
  };

  frame.append(sheet, reason);
  tools.prepend(back);
  if (tiles.length) {
    const drawn = tiles.length > MOST_CROPS ? `; the first ${MOST_CROPS}` : "";
    crops.append(details(`${tiles.length} selected tiles${drawn}`));
  }
  for (const [index, tile] of tiles.slice(0, MOST_CROPS).entries()) {
    const crop = element("img", { src: part(tile, CROP_PIXELS), alt: `Selected tile ${index + 1}` });
    const middle = [tile[0] + tile[2] / 2, tile[1] + tile[3] / 2];
    const onclick = () => show(around(...middle, Math.max(finest(), 1.5 * span(tile))));
    crops.append(element("button", { type: "button", onclick }, crop));
  }
  show(WHOLE);
}

function outline([left, top, width, height], box) {
  const percent = (length, whole) => `${(100 * length) / whole}%`;
  const drawn = element("i", {});
  Object.assign(drawn.style, {
    left: percent(left - box[0], box[2]),
    top: percent(top - box[1], box[3]),
    width: percent(width, box[2]),
    height: percent(height, box[3]),
  });
  return drawn;
}

// A bar of 1, 2 or 5 times a power of ten, at most a quarter as wide as the picture.
function scaleBar(micronsAcross) {
  const power = 10 ** Math.floor(Math.log10(micronsAcross / 4));
  const length = power * [5, 2, 1].find((step) => step * power <= micronsAcross / 4);
  const text = length >= 1000 ? `${length / 1000} mm` : `${Number(length.toPrecision(1))} µm`;
  const bar = element("span", { className: "pf-scale" }, text);
  bar.style.width = `${(100 * length) / micronsAcross}%`;
  return bar;
}
