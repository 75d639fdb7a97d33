// Figures over the last minutes: charts by uPlot, and the small lines in tables.
/** @import { Point } from "../app/history.js" */
/** @import { Format } from "./format.js" */
import { theme } from "../app/theme.js";
import uPlot from "../lib/uplot.js";
import { h, patch, svg } from "./dom.js";
import { bytes, clock, short } from "./format.js";

const HEIGHT = 168;
const LEAST_SPAN_S = 30;
const SPARK_POINTS = 30;
const DECIMAL_STEPS = Array.from({ length: 48 }, (_, step) => [1, 2, 5][step % 3] * 10 ** Math.floor(step / 3));
const BINARY_STEPS = Array.from({ length: 56 }, (_, step) => 2 ** step);

export class Chart {
  /** @type {(number | null)[][]} */
  #data = [[]];
  /** @type {uPlot | undefined} */
  #plot;
  #canvas = h("div", { class: "plot", "aria-hidden": "true" });
  #legend = h("p", { class: "legend" });
  #lines;
  #format;

  /**
   * @param {AbortSignal} signal
   * @param {{ title: string, lines: string[], format: Format }} options One or two lines.
   */
  constructor(signal, { title, lines, format }) {
    this.#lines = lines;
    this.#format = format;
    const head = h("header", {}, h("h2", {}, title), this.#legend);
    this.element = h("section", { class: "card chart", "aria-label": title }, head, this.#canvas);
    const resizes = new ResizeObserver(() => this.#fit());
    resizes.observe(this.#canvas);
    theme.addEventListener("change", () => this.#plot?.redraw(), { signal });
    signal.addEventListener("abort", () => {
      resizes.disconnect();
      this.#plot?.destroy();
    });
  }

  /** @param {Point[][]} lines With points at the same times. */
  show(...lines) {
    this.#data = [lines[0].map(([atMs]) => atMs / 1000), ...lines.map((line) => line.map(([, value]) => value))];
    this.#plot?.setData(this.#data);
    this.#showLegend();
  }

  #fit() {
    const size = { width: this.#canvas.clientWidth, height: HEIGHT };
    if (size.width === 0) return;
    if (this.#plot) this.#plot.setSize(size);
    else this.#plot = new uPlot({ ...size, ...this.#options() }, this.#data, this.#canvas);
  }

  /** The values under the pointer, or else the newest. */
  #showLegend() {
    const pointed = this.#plot?.cursor.idx;
    const [times, ...values] = this.#data;
    const index = pointed ?? times.length - 1;
    patch(
      this.#legend,
      pointed != null && h("span", {}, clock(Number(times[index]) * 1000)),
      this.#lines.map((name, line) =>
        h("span", { class: `line-${line}` }, `${name} `, h("b", {}, this.#format(values[line]?.[index]))),
      ),
    );
  }

  #options() {
    const isBytes = this.#format === bytes;
    /** @param {string} name */
    const colour = (name) => () => {
      // A canvas cannot read the style sheet's colours, so an element resolves them.
      this.#canvas.style.color = `var(--${name})`;
      return getComputedStyle(this.#canvas).color;
    };
    /** @type {(label: (value: number) => string) => object} */
    const axis = (label) => ({
      font: `11px ${getComputedStyle(this.#canvas).fontFamily}`,
      stroke: colour("muted"),
      ticks: { show: false },
      values: (/** @type {uPlot} */ _, /** @type {number[]} */ splits) => splits.map(label),
    });
    // uPlot would spread a single point over years.
    const timeRange = () => {
      const [times] = this.#data;
      const last = times.at(-1) ?? Date.now() / 1000;
      return [Math.min(times[0] ?? last, last - LEAST_SPAN_S), last];
    };
    /** @type {(plot: uPlot, least: number, most: number) => number[]} */
    const valueRange = (_, _least, most) => [0, Math.max(4, most * 1.15)];
    return {
      padding: [8, 26, 0, 0],
      legend: { show: false },
      cursor: { y: false, drag: { x: false }, points: { show: false } },
      hooks: { setCursor: [() => this.#showLegend()] },
      scales: { x: { range: timeRange }, y: { range: valueRange } },
      axes: [
        { ...axis((seconds) => clock(seconds * 1000)), space: 72, size: 28, grid: { show: false } },
        {
          ...axis(isBytes ? bytes : short),
          size: isBytes ? 64 : 48,
          space: 28,
          incrs: isBytes ? BINARY_STEPS : DECIMAL_STEPS,
          grid: { stroke: colour("line"), width: 1 },
        },
      ],
      series: [
        {},
        ...this.#lines.map((_, line) => ({
          stroke: colour(`chart-${line}`),
          fill: line === 0 ? colour("chart-fill") : undefined,
          width: 2,
          points: { show: false },
        })),
      ],
    };
  }
}

/** @param {Point[]} points */
export function sparkline(points) {
  // Only since the last unknown value, or an old line would pass for the present.
  const known = points.slice(points.map(([, value]) => value).lastIndexOf(null) + 1);
  const values = known.slice(-SPARK_POINTS).flatMap(([, value]) => value ?? []);
  const most = Math.max(...values);
  const step = 80 / Math.max(1, values.length - 1);
  const line = values.map((value, index) => `${index * step},${18 - (16 * value) / (most || 1)}`).join(" ");
  return svg(
    "svg",
    { class: most > 0 ? "spark" : "spark idle", viewBox: "0 0 80 20", "aria-hidden": "true" },
    values.length > 1 && [svg("polygon", { points: `0,20 ${line} 80,20` }), svg("polyline", { points: line })],
  );
}
