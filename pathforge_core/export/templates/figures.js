// Drawing Plotly figures so that they suit light and dark pages. Their text takes the page's colour.

const AXIS = { gridcolor: "#8884", zerolinecolor: "#8888", linecolor: "#8888", ticklabelstandoff: 3 };
const LOOK = { paper_bgcolor: "#0000", plot_bgcolor: "#0000", xaxis: AXIS, yaxis: AXIS, yaxis2: AXIS };

// A figure that is drawn already is only updated. `onClick` gets a trace's and a point's position.
async function plot(root, { data, layout }, onClick) {
  const config = { displayModeBar: false, showTips: false, responsive: true };
  // Plotly measures text outside the figure, so it has to be told the font.
  const template = { layout: { ...LOOK, font: { family: getComputedStyle(root).fontFamily } } };
  await window.Plotly.react(root, data, { ...layout, template }, config);
  root.removeAllListeners("plotly_click");
  if (onClick) root.on("plotly_click", ({ points: [point] }) => onClick(point.curveNumber, point.pointIndex));
}
