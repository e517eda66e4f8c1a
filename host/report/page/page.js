// Lays out the page's content. Text from it only ever reaches the page as text.
"use strict";

const content = JSON.parse(document.getElementById("content").textContent);
const units = content.sections.flatMap((s) => s.items).find((item) => item.details);

function link(anchor, path) {
  anchor.href = path.split("/").map(encodeURIComponent).join("/");
  return anchor;
}

function image(img, source, description) {
  img.src = source;
  img.alt = description;
  return img;
}

function figure(item) {
  const made = instance("figure");
  made.className = item.type;
  const img = image(made.querySelector("img"), item.source, item.caption);
  made.querySelector("span").textContent = item.caption;
  link(made.querySelector("a"), item.file).textContent = item.file.slice(-3).toUpperCase();
  if (!item.units?.length) return made;
  img.className = "clickable";
  img.addEventListener("click", (event) => {
    const tile = (offset) => Math.floor((offset * img.naturalWidth) / img.clientWidth / item.pitch);
    const column = Math.min(tile(event.offsetX), item.columns - 1);
    const unit = item.units[tile(event.offsetY) * item.columns + column];
    if (unit !== undefined) showUnit(units, unit);
  });
  return made;
}

function thumbnail(item) {
  const made = link(instance("thumbnail"), item.link);
  made.firstChild.append(...item.sources.map((s) => image(element("img"), s, item.caption)));
  made.lastChild.textContent = item.caption;
  return made;
}

function tableRow(item, index) {
  const row = element("tr");
  for (const value of item.rows[index]) {
    const cell = row.appendChild(element("td", value ?? "–"));
    if (typeof value !== "string") cell.className = "number";
  }
  if (item.links?.[index]) {
    row.firstChild.replaceChildren(link(element("a", item.rows[index][0]), item.links[index]));
  }
  if (item.details) {
    row.className = "clickable";
    row.tabIndex = 0;
    row.addEventListener("click", () => showUnit(item, index));
    row.addEventListener("keydown", (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();  // or the key would go on to press the panel's Close
      showUnit(item, index);
    });
  }
  return row;
}

// Undefined values go last in either direction.
function compare(a, b, sign) {
  if (a === null || b === null) return (a === null) - (b === null);
  return sign * (typeof a === "number" && typeof b === "number" ? a - b : `${a}`.localeCompare(b));
}

function table(item) {
  const made = instance("table");
  made.classList.toggle("whole", item.rows.length <= 80 && item.columns.length <= 8);
  const rows = item.rows.map((_, index) => tableRow(item, index));
  const show = (order) => order.forEach((i) => made.querySelector("tbody").append(rows[i]));
  item.columns.forEach((name, column) => {
    const heading = made.querySelector("tr").appendChild(element("th"));
    if (typeof item.rows[0]?.[column] !== "string") heading.className = "number";
    heading.appendChild(element("button", name)).addEventListener("click", () => {
      const sign = heading.ariaSort === "ascending" ? -1 : 1;
      for (const other of made.querySelectorAll("th")) other.ariaSort = null;
      heading.ariaSort = sign > 0 ? "ascending" : "descending";
      show([...rows.keys()].sort((a, b) => compare(item.rows[a][column], item.rows[b][column], sign)));
    });
  });
  show([...rows.keys()]);
  return made;
}

const makers = { plot: figure, sheet: figure, thumbnail, table, chooser };

function sectionOf(section) {
  const made = instance("section");
  const items = made.querySelector(".items");
  for (const item of section.items) items.append(makers[item.type](item));
  if (section.overview) {
    items.id = "overview";
    return items;
  }
  made.open = !section.folded;
  made.querySelector("h2").textContent = section.title;
  made.querySelector("summary + p").textContent = section.text;
  return made;
}

document.querySelector("main").append(...content.sections.filter((s) => s.items.length).map(sectionOf));
for (const notice of content.notices) {
  const line = document.getElementById("notices").appendChild(element("p", notice.text));
  line.className = notice.trouble ? "trouble" : "sound";
}
// A reader who is choosing from a menu is not interrupted.
if (content.fresh) setInterval(() => document.activeElement.matches("select") || location.reload(), 15000);
document.getElementById("synthetic").hidden = !content.synthetic;
document.getElementById("unit").addEventListener("click", (event) => {
  const box = event.currentTarget.getBoundingClientRect();
  const outside = event.clientX < box.left || event.clientX > box.right ||
                  event.clientY < box.top || event.clientY > box.bottom;
  if (outside) event.currentTarget.close();
});
