// The panel that shows one unit. `table.details` holds each row's pictures and curves.
"use strict";

function instance(name) {
  return document.getElementById(name).content.firstElementChild.cloneNode(true);
}

function element(tag, text = "") {
  const made = document.createElement(tag);
  made.textContent = text ?? "";
  return made;
}

// It is one square of greys, or a square each of red, green and blue.
function drawPicture(canvas, encoded) {
  const shades = atob(encoded);
  const pixels = Number.isInteger(Math.sqrt(shades.length)) ? shades.length : shades.length / 3;
  canvas.width = canvas.height = Math.sqrt(pixels);
  const image = new ImageData(canvas.width, canvas.height);
  image.data.fill(255);
  for (let i = 0; i < 3 * pixels; i++) {
    image.data[4 * (i % pixels) + Math.floor(i / pixels)] = shades.charCodeAt(i % shades.length);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// An axis of bins is drawn as steps, and one of samples as a line.
function curve(axis, values) {
  const svg = instance("curve");
  const peak = Math.max(...values) || 1;
  const last = axis.steps ? values.length : values.length - 1;
  const x = (i) => 46 + 164 * (axis.places?.[i] ?? i / last);
  const y = (value) => 115 - (105 * value) / peak;
  const points = values.map((v, i) => `${x(i)} ${y(v)}` + (axis.steps ? `H${x(i + 1)}` : ""));
  svg.querySelector(".data").setAttribute("d", "M" + points.join("L"));
  svg.setAttribute("aria-label", `${axis.y} against ${axis.x}`);
  const labels = { "x-label": axis.x, "y-label": axis.y, "x-low": axis.low, "x-high": axis.high,
                   "y-high": peak.toPrecision(2) };
  for (const [name, text] of Object.entries(labels)) svg.querySelector("." + name).textContent = text;
  return svg;
}

function showUnit(table, index) {
  const panel = document.getElementById("unit");
  const unit = table.details.units[index];
  const row = table.rows[index];
  const cell = (name) => row[table.columns.indexOf(name)];
  panel.querySelector("h2").textContent = `${cell("layer")}, unit ${cell("unit")}: ${cell("kind")}`;
  panel.querySelectorAll(".pictures canvas").forEach((c, i) => drawPicture(c, unit.pictures[i]));
  panel.querySelector(".subunits").hidden = !unit.subunits.length;
  panel.querySelector(".subunits div").replaceChildren(...unit.subunits.map(
    (i) => drawPicture(element("canvas"), table.details.units[i].pictures[0])));
  const axes = table.details.axes[unit.layer];
  panel.querySelector(".curves").replaceChildren(...unit.curves.flatMap((c, i) => c.length ? curve(axes[i], c) : []));
  panel.querySelector("dl").replaceChildren(...table.columns.map((name, i) => {
    const entry = element("div");
    entry.append(element("dt", name), element("dd", row[i] ?? "–"));
    return entry;
  }));
  panel.showModal();
}
