"use strict";
// Text from a result reaches the page through textContent and title only, never as markup.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const count = (length) => Array.from({ length }, (_, index) => index);

function element(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

// A matrix of colours with named axes and a scale. A value that is no number is hatched.
function heatmap({ title, values, rowAxis, columnAxis, rowNames, columnNames, range, makeCell }) {
  const numbers = values.flat().filter(Number.isFinite);
  const [low, high] = range ?? [Math.min(...numbers), Math.max(...numbers)];
  const grid = element("div", "grid");
  grid.style.gridTemplateColumns = `auto auto repeat(${columnNames.length}, var(--cell))`;
  const top = element("div", "axis", columnAxis);
  top.style.gridArea = "1 / 3 / 2 / -1";
  const side = element("div", "axis side", rowAxis);
  side.style.gridArea = `3 / 1 / span ${rowNames.length} / 2`;
  const corner = element("div", "");
  corner.style.gridArea = "1 / 1 / 3 / 3";
  grid.append(top, side, corner, ...columnNames.map((name) => element("div", "column-name", name)));
  values.forEach((line, row) => {
    grid.append(element("div", "row-name", rowNames[row]));
    line.forEach((value, column) => {
      const cell = makeCell ? makeCell(row, column) : element("div", "cell");
      const place = `${rowAxis} ${rowNames[row]}, ${columnAxis} ${columnNames[column]}`;
      cell.title = `${place}: ${value ?? "no value"}`;
      if (Number.isFinite(value)) {
        const share = high > low ? (value - low) / (high - low) : 0;
        cell.style.background = data.colours[Math.round(share * (data.colours.length - 1))];
      }
      grid.append(cell);
    });
  });
  const figure = element("figure", "");
  figure.append(element("figcaption", "", title), grid);
  if (numbers.length) {
    const scale = element("div", "scale");
    const bar = element("i", "");
    bar.style.background = `linear-gradient(to right, ${data.colours})`;
    scale.append(String(low), bar, String(high));
    figure.append(scale);
  }
  return figure;
}

function attentionPattern(hex) {
  const size = data.tokens.length;
  const weight = (at) => Math.round(parseInt(hex.substr(2 * at, 2), 16) / 2.55) / 100;
  const figure = heatmap({
    title: "Attention on the first tokens",
    values: count(size).map((query) => count(size).map((key) => weight(query * size + key))),
    rowAxis: "query",
    columnAxis: "key",
    rowNames: data.tokens,
    columnNames: data.tokens,
    range: [0, 1],
  });
  figure.className = "pattern";
  return figure;
}

function setUpHeads() {
  const templates = [...document.querySelectorAll("template[data-head]")];
  const cards = new Map(templates.map((template) => [template.dataset.head, template]));
  const extent = (part) => 1 + Math.max(...[...cards.keys()].map((name) => +name.split(".")[part]));
  const [layers, heads] = [count(extent(0)), count(extent(1))];
  const choice = byId("map-figure");
  choice.append(...data.maps.map(([title]) => new Option(title)));
  let opened = templates[0].dataset.head;

  function drawMap() {
    const [title, values] = data.maps[choice.selectedIndex];
    const figure = heatmap({
      title,
      values: layers.map((layer) => heads.map((head) => values[`${layer}.${head}`])),
      rowAxis: "layer",
      columnAxis: "head",
      rowNames: layers,
      columnNames: heads,
      makeCell(layer, head) {
        const name = `${layer}.${head}`;
        const cell = element("button", "cell");
        cell.dataset.open = name;
        cell.disabled = !cards.has(name);
        cell.classList.toggle("marked", cards.get(name)?.dataset.mechanism !== undefined);
        return cell;
      },
    });
    if (Math.max(layers.length, heads.length) > 16) figure.style.setProperty("--cell", "17px");
    byId("map").replaceChildren(figure);
    open(opened);
  }

  function open(name) {
    opened = name;
    const [card, ...labels] = cards.get(name).content.cloneNode(true).children;
    const pattern = card.querySelector("[data-pattern]");
    pattern?.append(attentionPattern(pattern.dataset.pattern));
    byId("card").replaceChildren(card);
    byId("card-labels").replaceChildren(...labels);
    for (const cell of byId("map").querySelectorAll("button")) {
      cell.setAttribute("aria-pressed", cell.dataset.open === name);
    }
  }

  choice.addEventListener("change", drawMap);
  document.addEventListener("click", ({ target }) => {
    if (!cards.has(target.dataset.open)) return;
    const isFarFromCard = !target.closest("#heads");
    open(target.dataset.open);
    if (isFarFromCard) byId("heads").scrollIntoView();
  });
  drawMap();
}

function distanceMatrix(title, matrix, size) {
  const heads = count(size);
  const values = heads.map((g) => heads.map((h) => (g === h ? null : matrix?.[g]?.[h])));
  const nearest = values.map((line) => line.indexOf(Math.min(...line.filter(Number.isFinite))));
  return heatmap({
    title,
    values,
    rowAxis: "head",
    columnAxis: "other head",
    rowNames: heads,
    columnNames: heads,
    makeCell: (row, column) => element("div", nearest[row] === column ? "cell marked" : "cell"),
  });
}

function drawDistances() {
  const layer = data.layers[byId("layer").selectedIndex];
  const measure = byId("measure").value;
  const [part, sink] = byId("keep-sink").checked ? ["keep", "kept"] : ["drop", "dropped"];
  const size = layer.output.length;
  const rows = distanceMatrix(`${measure}, sink ${sink}`, layer.rows[measure]?.[part], size);
  byId("row-matrix").replaceChildren(rows);
  byId("output-matrix").replaceChildren(distanceMatrix("output distance", layer.output, size));
  showOnly("sink", part);
}

function showOnly(key, value) {
  for (const image of document.querySelectorAll(`img[data-${key}]`)) {
    image.hidden = image.dataset[key] !== value;
  }
}

function whenChanged(id, draw) {
  if (!byId(id)) return;
  byId(id).addEventListener("change", draw);
  draw();
}

if (byId("heads")) setUpHeads();
whenChanged("distances", drawDistances);
whenChanged("arc-head", () => showOnly("arcs", byId("arc-head").value));
