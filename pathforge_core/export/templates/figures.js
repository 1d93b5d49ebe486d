// Drawing Plotly figures so that they suit light and dark pages. Their text takes the page's colour.

const AXIS = { gridcolor: "#8884", zerolinecolor: "#8888", linecolor: "#8888", ticklabelstandoff: 3 };
const HOVER = { bgcolor: "#333", bordercolor: "#333", font: { color: "#fff" } };
const LOOK = { hoverlabel: HOVER, paper_bgcolor: "#0000", plot_bgcolor: "#0000", xaxis: AXIS, yaxis: AXIS, yaxis2: AXIS };

// A figure that is drawn already is only updated. `follow` gets a clicked point's changes to the URL.
async function plot(root, { data, layout }, follow) {
  const config = { displayModeBar: false, showTips: false, responsive: true };
  // Plotly measures text outside the figure, so it has to be told the font.
  const template = { layout: { ...LOOK, font: { family: getComputedStyle(root).fontFamily } } };
  await window.Plotly.react(root, data, { ...layout, template }, config);
  root.removeAllListeners("plotly_click");
  root.on("plotly_click", ({ points: [point] }) => {
    const changes = JSON.parse(root.dataset.clicks)[point.curveNumber]?.[point.pointIndex];
    if (changes) follow(changes);
  });
}
