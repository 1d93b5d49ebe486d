// Saves the chart as drawn in the browser, but always dark on white, as a paper needs it.
const AXIS = { gridcolor: "#e5e5e5", zerolinecolor: "#bbbbbb", automargin: true };
const ON_PAPER = {
  template: { layout: { xaxis: AXIS, yaxis: AXIS } },
  paper_bgcolor: "#ffffff",
  plot_bgcolor: "#ffffff",
  font: { family: "Helvetica, Arial, sans-serif", color: "#222222", size: 13 },
};

const withDarkText = (trace) => ({ ...trace, textfont: { ...trace.textfont, color: ON_PAPER.font.color } });

export default function ({ data, parentElement }) {
  for (const button of parentElement.querySelectorAll("button")) {
    button.onclick = () => {
      const chart = document.querySelector(`.st-key-${data.key} .js-plotly-plot`);
      const format = button.value;
      window.Plotly.downloadImage(
        { data: chart.data.map(withDarkText), layout: { ...chart.layout, ...ON_PAPER } },
        {
          format,
          filename: data.name,
          width: chart.clientWidth,
          height: chart.clientHeight,
          scale: format === "png" ? 3 : 1,
        },
      );
    };
  }
}
