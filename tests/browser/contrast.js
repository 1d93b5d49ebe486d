// Lists the visible texts whose contrast with what lies behind them is under WCAG AA's.
() => {
  const pen = document.createElement("canvas").getContext("2d", { willReadFrequently: true });
  const painted = (layers) => {
    for (const [color, opacity] of [["white", 1], ...layers]) {
      Object.assign(pen, { fillStyle: color, globalAlpha: opacity });
      pen.fillRect(0, 0, 1, 1);
    }
    const linear = (byte) => (byte <= 10 ? byte / 3294.6 : ((byte / 255 + 0.055) / 1.055) ** 2.4);
    const [red, green, blue] = [...pen.getImageData(0, 0, 1, 1).data].map(linear);
    return 0.2126 * red + 0.7152 * green + 0.0722 * blue + 0.05;
  };
  const width = (element) => element.getBoundingClientRect().width;
  const faint = [];
  for (const element of document.querySelectorAll("body *")) {
    const own = [...element.childNodes].filter((node) => node.nodeType === Node.TEXT_NODE);
    const hint = element.value ? "" : element.placeholder;
    const text = hint || element.value || own.map((node) => node.data).join("").trim();
    // A heatmap's numbers lie on a picture, which no style tells of.
    const isExempt = element.closest(":disabled, .heatmaplayer, #js-plotly-tester, [type=checkbox], [type=range]");
    if (!text || isExempt || !element.checkVisibility({ opacityProperty: true })) continue;
    const styles = [];
    for (let at = element; at; at = at.parentElement) {
      // A slider's number stands above its thumb, which is too small to lie behind it.
      if (width(at) >= Math.min(width(element), 20)) styles.unshift(getComputedStyle(at));
    }
    const style = getComputedStyle(element, hint ? "::placeholder" : null);
    const ink = element instanceof SVGElement ? style.fill : style.color;
    const opacity = styles.reduce((product, each) => product * each.opacity, 1);
    const behind = styles.map((each) => [each.backgroundColor, 1]);
    const ratio = painted(behind) / painted([...behind, [ink, opacity]]);
    if (Math.max(ratio, 1 / ratio) < 4.5) faint.push(`${text}: ${ink}`);
  }
  return faint;
}
