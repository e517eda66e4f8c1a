// Plots any of a sweep's measurements against any of its settings.
//
// item.settings      for each: a label, its levels as text, their places on an axis, and each run's level
// item.measurements  for each: a name, a label, and each run's value
"use strict";

const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"];
const DASHES = ["none", "6 3", "2 2", "8 2 2 2"];

function draw(parent, tag, attributes, text = "") {
  const made = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.textContent = text;
  return made;
}

const average = (values) => values.reduce((a, b) => a + b) / values.length;
const brief = (value) => String(Number(value.toPrecision(3)));

// The defined values, for each level of `split` and then of `x`.
function cellsOf(values, x, split) {
  const cells = split.levels.map(() => x.levels.map(() => []));
  values.forEach((value, run) => value === null || cells[split.of_run[run] ?? 0][x.of_run[run]].push(value));
  return cells;
}

function roundTicks(values) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const span = high - low || Math.abs(high) || 1;
  const power = 10 ** Math.floor(Math.log10(span / 5));
  const step = power * [1, 2, 5, 10].find((factor) => span / (factor * power) <= 6);
  const [first, last] = [Math.ceil(low / step) - 1, Math.floor(high / step) + 1];
  return Array.from({ length: last - first + 1 }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

// The frame of a plot. Its two functions take a share of the width or of the height.
function frame(svg, width, title, xLabel, yLabel) {
  const [left, right, top, bottom] = [78, width - 16, 34, 290];
  draw(svg, "rect", { width: "100%", height: "100%", fill: "white" });
  draw(svg, "text", { x: 4, y: 18, "font-weight": "bold" }, title);
  draw(svg, "text", { x: (left + right) / 2, y: bottom + 38, "text-anchor": "middle" }, xLabel);
  draw(svg, "text", { x: -(top + bottom) / 2, y: 14, "text-anchor": "middle", transform: "rotate(-90)" }, yLabel);
  draw(svg, "rect", { x: left, y: top, width: right - left, height: bottom - top, fill: "none", stroke: "#444" });
  const box = { x: (share) => left + share * (right - left), y: (share) => bottom + share * (top - bottom) };
  box.yTick = (share, text) => draw(svg, "text", { x: left - 6, y: box.y(share) + 4, "text-anchor": "end" }, text);
  box.xTicks = (shares, texts) => {
    let free = -Infinity;  // labels that would overlap are left out
    texts.forEach((text, i) => {
      const [middle, half] = [box.x(shares[i]), 3.5 * text.length + 3];
      if (middle - half < free) return;
      free = middle + half;
      draw(svg, "text", { x: middle, y: bottom + 17, "text-anchor": "middle" }, text);
    });
  };
  return box;
}

// Returns the legend's height.
function drawLines(svg, width, measurement, x, split, cells) {
  const box = frame(svg, width, measurement.label, x.label, measurement.axis);
  const ticks = roundTicks(cells.flat(2));
  const share = (value) => (value - ticks[0]) / (ticks.at(-1) - ticks[0]);
  for (const tick of ticks) {
    draw(svg, "path", { d: `M${box.x(0)} ${box.y(share(tick))}H${box.x(1)}`, stroke: "#0002" });
    box.yTick(share(tick), tick);
  }
  box.xTicks(x.places, x.levels);
  cells.forEach((row, line) => {
    const colour = COLOURS[line % COLOURS.length];
    const stroke = { fill: "none", stroke: colour, "stroke-width": 1.8, "stroke-dasharray": DASHES[line % 4] };
    let path = "";
    row.forEach((values, level) => {
      if (!values.length) return;
      const cx = box.x(x.places[level]) + Math.min(5, 30 / cells.length) * (line - (cells.length - 1) / 2);
      for (const value of values) draw(svg, "circle", { cx, cy: box.y(share(value)), r: 3, fill: colour, "fill-opacity": 0.6 });
      const y = box.y(share(average(values)));
      path += x.numeric ? `${path ? "L" : "M"}${cx} ${y}` : `M${cx - 12} ${y}h24`;
    });
    draw(svg, "path", { d: path, class: "mean", ...stroke });
    if (!split.label) return;
    draw(svg, "path", { d: `M${box.x(0)} ${346 + 18 * line}h24`, ...stroke });
    draw(svg, "text", { x: box.x(0) + 30, y: 350 + 18 * line }, `${split.label}: ${split.levels[line]}`);
  });
  return split.label ? 18 * cells.length : 0;
}

function drawHeatMap(svg, width, measurement, x, split, cells) {
  const box = frame(svg, width, measurement.label, x.label, split.label);
  const means = cells.flat().filter((values) => values.length).map(average);
  const [low, high] = [Math.min(...means), Math.max(...means)];
  const [columns, rows] = [x.levels.length, split.levels.length];
  box.xTicks(x.levels.map((_, i) => (i + 0.5) / columns), x.levels);
  cells.forEach((row, j) => {
    box.yTick((j + 0.5) / rows, split.levels[j]);
    row.forEach((values, i) => {
      const middle = { x: box.x((i + 0.5) / columns), y: box.y((j + 0.5) / rows) + 4, "text-anchor": "middle" };
      if (values.length) {
        draw(svg, "rect", {
          class: "cell", x: box.x(i / columns), y: box.y((j + 1) / rows), fill: COLOURS[0], stroke: "white",
          width: (box.x(1) - box.x(0)) / columns, height: (box.y(0) - box.y(1)) / rows,
          "fill-opacity": 0.05 + (0.65 * (average(values) - low)) / (high - low || 1),
        });
      }
      draw(svg, "text", middle, values.length ? brief(average(values)) : "–");
    });
  });
  return 0;
}

function showChoice(made, item, form) {
  const measurement = item.measurements.find((m) => m.name === form.measurement.value);
  const x = item.settings[form.x.value];
  const split = (form.split.value !== form.x.value && item.settings[form.split.value]) ||
                { label: "", levels: [""], of_run: [] };
  form.view.disabled = !split.label;
  const cells = cellsOf(measurement.values, x, split);
  const counts = cells.flat().map((values) => values.length).filter((count) => count);
  const heat = split.label && form.view.value !== "lines";
  const place = made.querySelector(".drawing");
  place.replaceChildren();
  made.querySelector("a").hidden = !counts.length;
  made.querySelector("span").textContent = "This is not defined for any finished run.";
  if (!counts.length) return;
  const width = Math.max(340, Math.min(720, document.body.clientWidth - 32));
  const svg = draw(place, "svg", { width, role: "img", "font-family": "Helvetica, Arial, sans-serif", "font-size": 12 });
  const height = 340 + (heat ? drawHeatMap : drawLines)(svg, width, measurement, x, split, cells);
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  const n = [...new Set([Math.min(...counts), Math.max(...counts)])].join(" to ");
  made.querySelector("span").textContent = `${measurement.name}: ${measurement.meaning}. ` +
    (heat ? "Each cell is a mean" : "Each dot is a run, and lines show the means") + ` (n = ${n}).`;
  made.querySelector("a").href = "data:image/svg+xml," + encodeURIComponent(new XMLSerializer().serializeToString(svg));
}

// The choice is kept in the address, so that it outlives a reload and can be shared.
function chooser(item) {
  const made = instance("chooser");
  const form = made.querySelector("form").elements;
  const settings = () => item.settings.map((setting, i) => new Option(setting.label, i));
  form.measurement.append(...item.measurements.map((m) => new Option(m.label, m.name)));
  form.x.append(...settings());
  form.split.append(new Option("nothing else", ""), ...settings());
  for (const [name, value] of [...Object.entries(item.start), ...new URLSearchParams(location.hash.slice(1))]) {
    const menu = form.namedItem(name);
    if (menu && [...menu.options].some((option) => option.value === String(value))) menu.value = value;
  }
  made.addEventListener("change", () => {
    history.replaceState(null, "", "#" + new URLSearchParams(new FormData(made.querySelector("form"))));
    showChoice(made, item, form);
  });
  showChoice(made, item, form);
  return made;
}
