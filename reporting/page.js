// Draws the figures that page.cpp writes, and makes its tables sortable.
"use strict";

const tip = document.body.appendChild(document.createElement("div"));
tip.className = "tip";
tip.hidden = true;

function showTip(text, event) {
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = text;
  tip.style.left = "0";
  const left = Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 20);
  const below = event.clientY + 16 + tip.offsetHeight < innerHeight;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${event.clientY + (below ? 16 : -tip.offsetHeight - 10)}px`;
}

function sortBy(table, header) {
  const numeric = header.classList.contains("number");
  const order = header.getAttribute("aria-sort");
  const descending = order ? order === "ascending" : numeric;
  for (const other of header.parentNode.cells) other.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", descending ? "descending" : "ascending");
  const words = new Intl.Collator("en", { numeric: true }).compare;
  const value = (cell) => Number(cell.dataset.value ?? -Number.MAX_VALUE);
  const compare = (a, b) => (numeric ? value(a) - value(b) : words(a.textContent, b.textContent));
  const cells = [...table.tBodies[0].rows].map((row) => row.cells[header.cellIndex]);
  cells.sort((a, b) => (descending ? compare(b, a) : compare(a, b)));
  table.tBodies[0].append(...cells.map((cell) => cell.parentNode));
}

function setUpTable(box) {
  const table = box.querySelector("table");
  for (const header of table.tHead.rows[0].cells) header.onclick = () => sortBy(table, header);
  table.onmousemove = (event) => {
    const cell = event.target.closest("td");
    showTip(cell && cell.scrollWidth > cell.clientWidth ? cell.textContent : "", event);
  };
  table.onmouseleave = () => showTip("");
  box.querySelector("input")?.addEventListener("input", (event) => {
    const wanted = event.target.value.toLowerCase();
    for (const row of table.tBodies[0].rows) {
      row.hidden = ![...row.cells].some((cell) => cell.textContent.toLowerCase().includes(wanted));
    }
  });
}

/** About `count` round values from `low` to `high`, each with its text. */
function ticks(low, high, count, unit) {
  const bytes = unit === "bytes";
  const rough = Math.max((high - low) / count, 1e-9);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = bytes
    ? 2 ** Math.max(0, Math.ceil(Math.log2(rough)))
    : power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const [base, names] = bytes ? [1024, [" B", " KiB", " MiB", " GiB"]] : [1000, ["", "k", "M", "G"]];
  const level = Math.max(0, Math.min(3, Math.floor(Math.log(step * (bytes ? 1.5 : 10.5)) / Math.log(base))));
  const result = [];
  for (let n = Math.ceil(low / step); n * step <= high; n++) {
    const shown = Number(((n * step) / base ** level).toPrecision(10));
    result.push([n * step, n ? shown.toLocaleString("en") + names[level] : "0"]);
  }
  return result;
}

/** A canvas with axes. `left` to `right` is the part of the x axis in view. */
class Plot {
  constructor(figure, height) {
    const texts = (role) => [...figure.querySelectorAll(`.${role} li`)].map((li) => li.textContent);
    this.data = figure.dataset;
    this.labels = texts("labels");
    this.lanes = texts("lanes");
    this.canvas = figure.querySelector("canvas");
    this.pen = this.canvas.getContext("2d");
    this.height = this.lanes.length ? 54 + 32 * this.lanes.length : height;
    this.canvas.style.height = `${this.height}px`;
    this.canvas.setAttribute("role", "img");
    this.canvas.setAttribute("aria-label", `${this.data.yLabel} against ${this.data.xLabel}`);
    this.canvas.onmousemove = (event) => showTip(this.labelAt(event.offsetX, event.offsetY), event);
    this.canvas.onmouseleave = () => showTip("");
    this.left = 0;
  }

  x(value) {
    const { left, right } = this.area;
    return left + ((value - this.left) / (this.right - this.left)) * (right - left);
  }

  y(value) {
    return this.area.bottom - (value / this.top) * (this.area.bottom - this.area.top);
  }

  text(words, x, y, align, colour = "soft") {
    this.pen.textAlign = align;
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillText(words, x, y);
  }

  rule(x0, y0, x1, y1, colour = "line") {
    this.pen.fillStyle = this.colour(colour);
    this.pen.fillRect(Math.round(x0), Math.round(y0), x1 - x0 || 1, y1 - y0 || 1);
  }

  draw() {
    const width = this.canvas.clientWidth;
    const style = getComputedStyle(this.canvas);
    const colours = {};
    this.colour = (name) => (colours[name] ??= style.getPropertyValue(`--${name}`));
    this.canvas.width = width * devicePixelRatio;
    this.canvas.height = this.height * devicePixelRatio;
    this.pen.scale(devicePixelRatio, devicePixelRatio);
    this.pen.font = `11px ${style.fontFamily}`;
    this.pen.textBaseline = "middle";
    this.area = { left: 72, right: width - 16, top: this.lanes.length ? 14 : 26, bottom: this.height - 40 };
    this.drawAxes();
    this.drawContent();
  }

  drawAxes() {
    const { left, right, top, bottom } = this.area;
    const count = Math.max(2, (right - left) / 100);
    for (const [value, words] of ticks(this.left, this.right, count, this.data.xUnit)) {
      this.rule(this.x(value), top, this.x(value), bottom + 4);
      this.text(words, this.x(value), bottom + 13, "center");
    }
    this.text(this.data.xLabel, (left + right) / 2, bottom + 29, "center");
    this.lanes.forEach((name, lane) => this.text(name, left - 8, this.y(lane + 0.5), "right"));
    if (this.lanes.length) return;
    this.text(this.data.yLabel, 4, 9, "left");
    for (const [value, words] of ticks(0, this.top, 7, this.data.yUnit)) {
      this.rule(left - 4, this.y(value), right, this.y(value));
      this.text(words, left - 8, this.y(value), "right");
    }
  }
}

class PointPlot extends Plot {
  constructor(figure) {
    super(figure, 380);
    this.points = JSON.parse(this.data.points);
    const reach = (axis) => 1.06 * this.points.reduce((most, p) => Math.max(most, p[axis]), 0) || 1;
    [this.right, this.top] = [reach(0), reach(1)];
    if ("equality" in this.data) this.right = this.top = Math.max(this.right, this.top);
  }

  drawContent() {
    const { pen, points } = this;
    pen.lineWidth = 2;
    pen.strokeStyle = pen.fillStyle = this.colour("c0");
    pen.beginPath();
    if ("equality" in this.data) {
      pen.lineWidth = 1;
      for (const end of [0, this.top]) pen.lineTo(this.x(end), this.y(end));
    } else {
      points.forEach(([x, y], at) => {
        if (at) pen.lineTo(this.x(x), this.y(points[at - 1][1]));
        pen.lineTo(this.x(x), this.y(y));
      });
    }
    pen.stroke();
    for (const [x, y] of points) {
      pen.beginPath();
      pen.arc(this.x(x), this.y(y), points.length > 60 ? 2.5 : 4.5, 0, 2 * Math.PI);
      pen.fill();
    }
  }

  labelAt(x, y) {
    const distance = (point) => Math.hypot(this.x(point[0]) - x, this.y(point[1]) - y);
    const near = this.points.filter((point) => distance(point) < 16);
    return this.labels[near.sort((a, b) => distance(a) - distance(b))[0]?.[2]];
  }
}

class BoxPlot extends Plot {
  constructor(figure) {
    super(figure, 330);
    this.boxes = JSON.parse(this.data.boxes);
    [this.end, this.top] = JSON.parse(this.data.size).map((size) => size || 1);
    this.right = this.end;
    this.canvas.ondblclick = () => zoom(0, this.end);
    this.canvas.onpointerdown = (event) => this.select(event);
  }

  /** Follows a drag, and zooms to what it covered. */
  select(start) {
    const { left, right, top, bottom } = this.area;
    const covered = (event) =>
      [start.offsetX, event.offsetX].map((x) => Math.max(left, Math.min(right, x))).sort((a, b) => a - b);
    const value = (x) => this.left + ((x - left) / (right - left)) * (this.right - this.left);
    this.canvas.setPointerCapture(start.pointerId);
    this.canvas.onpointermove = (event) => {
      const [from, to] = covered(event);
      this.draw();
      this.pen.globalAlpha = 0.15;
      this.rule(from, top, to, bottom, "ink");
    };
    this.canvas.onpointerup = this.canvas.onpointercancel = (event) => {
      const [from, to] = covered(event);
      this.canvas.onpointermove = this.canvas.onpointerup = this.canvas.onpointercancel = null;
      const wanted = event.type === "pointerup" && to - from > 5 && value(to) - value(from) > 10;
      if (wanted) zoom(value(from), value(to));
      else this.draw();
    };
  }

  /** A box in pixels: at least one each way, and cut to the view. Null if it is out of view. */
  place([left, right, bottom, top]) {
    if (right < this.left || left > this.right) return null;
    const x = this.x(Math.max(left, this.left));
    const width = Math.max(1, this.x(Math.min(right, this.right)) - x);
    return [x, this.y(top), width, Math.max(1, this.y(bottom) - this.y(top))];
  }

  drawContent() {
    const pen = this.pen;
    pen.strokeStyle = this.colour("card");
    pen.lineWidth = 0.75;
    for (const box of this.boxes) {
      const place = this.place(box);
      if (!place) continue;
      pen.globalAlpha = this.lanes.length ? 1 : 0.85;
      pen.fillStyle = this.colour(`c${box[4]}`);
      pen.fillRect(...place);
      if (place[2] > 4 && place[3] > 3) pen.strokeRect(...place);
    }
    pen.globalAlpha = 1;
    this.drawMarks();
  }

  drawMarks() {
    const { left, right, top, bottom } = this.area;
    const [xMark, yMark] = [Number(this.data.xMark), Number(this.data.yMark)];
    if (xMark >= this.left && xMark <= this.right) {
      const x = this.x(xMark);
      const onLeft = x < (left + right) / 2;
      this.rule(x, top - 14, x, bottom, "mark");
      this.text(this.data.xMarkLabel, x + (onLeft ? 6 : -6), top - 8, onLeft ? "left" : "right", "mark");
    }
    if (yMark <= this.top) {
      this.rule(left, this.y(yMark), right, this.y(yMark), "ink");
      this.text(this.data.yMarkLabel, right, this.y(yMark) + 9, "right", "ink");
    }
  }

  labelAt(x, y) {
    const box = this.boxes.findLast((candidate) => {
      const at = this.place(candidate);
      return at && x >= at[0] - 1 && x <= at[0] + at[2] + 1 && y >= at[1] - 1 && y <= at[1] + at[3];
    });
    return this.labels[box?.[5]];
  }
}

const plots = [...document.querySelectorAll("figure")].map((figure) =>
  figure.dataset.boxes ? new BoxPlot(figure) : new PointPlot(figure),
);

function drawAll() {
  for (const plot of plots) plot.draw();
}

function zoom(left, right) {
  for (const plot of plots) if (plot.boxes) Object.assign(plot, { left, right });
  drawAll();
}

document.querySelectorAll(".table").forEach(setUpTable);
addEventListener("resize", drawAll);
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
drawAll();
