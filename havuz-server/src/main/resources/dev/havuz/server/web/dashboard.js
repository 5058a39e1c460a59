// Whatever comes from the pooler may be a client's text, so it only ever goes into text nodes.
"use strict";

const POINTS = 60;
const POLL_MILLIS = 1000;
const FEW_POOLS = 12;
const SVG = "http://www.w3.org/2000/svg";

const WHO = ["id", "database", "user", "addr", "application_name"];
const TABLES = {
  leaks: [...WHO, "reason", "age", "statement"],
  holders: [...WHO, "state", "age_ms", "statement"],
  pins: [...WHO, "pin_reason", "pin_age", "statement"],
  queries: ["statement", "calls", "total_time", "avg_time", "max_time", "inert"],
  servers: ["address", "backends", "active"],
  hosts: null,
};
const MICROS_IN = { age: 1e6, pin_age: 1e6, age_ms: 1e3, lag_ms: 1e3, total_time: 1, avg_time: 1, max_time: 1 };
const POOL_LINES = [["active", "main"], ["idle", "calm"], ["waiting", "alarm"]];

const history = { throughput: [], waits: [], total: [], pools: new Map() };
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });
const find = (selector) => document.querySelector(selector);
const count = (value) => compact.format(value);
let previous;
let showsAllPools = false;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function duration(micros) {
  if (micros >= 1e6) return `${count(micros / 1e6)} s`;
  return micros >= 1e3 ? `${count(micros / 1e3)} ms` : `${Math.round(micros)} µs`;
}

function push(points, point) {
  points.push(point);
  points.splice(0, points.length - POINTS);
  return points;
}

/** In microseconds, interpolated within its bucket as Prometheus does. */
function percentile(counts, boundsNanos, share) {
  let rank = share * counts.reduce((sum, each) => sum + each, 0);
  for (const [i, bound] of boundsNanos.entries()) {
    const lower = boundsNanos[i - 1] ?? 0;
    if (rank <= counts[i]) return (lower + ((bound - lower) * rank) / (counts[i] || 1)) / 1e3;
    rank -= counts[i];
  }
  return boundsNanos.at(-1) / 1e3;
}

function record(state) {
  if (previous) {
    // Totals fall when a database is dropped, or the pooler restarts.
    const rate = (key) => Math.max(0, (1e3 * (state[key] - previous[key])) / (state.millis - previous.millis));
    const waits = state.waitCounts.map((each, i) => Math.max(0, each - previous.waitCounts[i]));
    push(history.throughput, [rate("queryCount"), rate("transactionCount")]);
    push(history.waits, [0.5, 0.95, 0.99].map((share) => percentile(waits, state.waitBoundsNanos, share)));
  }
  // A pool has a row for each of its replicas.
  const now = new Map();
  const total = [0, 0, 0];
  for (const pool of state.pools) {
    const name = `${pool.database} / ${pool.user}`;
    const point = now.get(name) ?? [0, 0, 0];
    for (const [i, value] of [pool.sv_active, pool.sv_idle, pool.cl_waiting].entries()) {
      point[i] += value;
      total[i] += value;
    }
    now.set(name, point);
  }
  history.pools = new Map([...now].map(([name, point]) => [name, push(history.pools.get(name) ?? [], point)]));
  push(history.total, total);
  previous = state;
}

function chart(figure, title, points, lines, format) {
  const top = Math.max(0, ...points.flat());
  const svg = document.createElementNS(SVG, "svg");
  svg.setAttribute("viewBox", "0 0 1 1");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.setAttribute("aria-hidden", "true");
  const legend = element("div", "legend");
  for (const [i, [name, colour]] of lines.entries()) {
    const line = document.createElementNS(SVG, "polyline");
    const places = points.map((point, x) => `${x / Math.max(1, points.length - 1)},${1 - point[i] / (top || 1)}`);
    line.setAttribute("class", colour);
    line.setAttribute("points", places.join(" "));
    svg.prepend(line);
    legend.append(element("span", colour, `${name} ${points.length ? format(points.at(-1)[i]) : "–"}`));
  }
  const caption = element("figcaption", "", element("b", "", title), element("span", "quiet", `peak ${format(top)}`));
  caption.title = title;
  figure.replaceChildren(caption, legend, svg);
  return figure;
}

/** Pools that have had a queue come first, then those at work. Within each, places stay put. */
function drawPools() {
  const wanted = find("#filter").value.toLowerCase();
  const rank = (points) => (points.some((point) => point[2]) ? 0 : points.some((point) => point[0]) ? 1 : 2);
  const pools = [...history.pools]
    .filter(([name]) => name.toLowerCase().includes(wanted))
    .sort((a, b) => rank(a[1]) - rank(b[1]));
  const shown = showsAllPools ? pools : pools.slice(0, FEW_POOLS);
  find("#more").hidden = pools.length <= FEW_POOLS;
  find("#more").textContent = showsAllPools ? "Show fewer" : `Show all ${pools.length}`;
  find(".pools").replaceChildren(
    ...shown.map(([name, points]) => chart(element("figure", ""), name, points, POOL_LINES, count)),
  );
}

function table(rows, columns) {
  const text = (value, column) => (column in MICROS_IN ? duration(value * MICROS_IN[column]) : String(value));
  const cell = (row, column) => element("td", column, column in row ? text(row[column], column) : "");
  const heading = (column) => element("th", "", column.replace(/_ms$/, "").replaceAll("_", " "));
  return element(
    "table",
    "",
    element("tr", "", ...columns.map(heading)),
    ...rows.map((row) => element("tr", "", ...columns.map((column) => cell(row, column)))),
  );
}

function finding(row) {
  return element(
    "article",
    "",
    element("b", "", `${row.database} / ${row.user}: ${row.finding.replaceAll("_", " ")}`),
    element("p", "", row.evidence),
    element("p", "quiet", row.fix),
  );
}

/** Leaves a list alone while its text is being selected. Its box stays, and so does its scrolling. */
function drawList(name, { total, rows }, className, draw) {
  const box = find(`#${name} > div`);
  const selection = getSelection();
  if (!selection.isCollapsed && box.contains(selection.anchorNode)) return;
  box.className = total ? className : "quiet";
  box.replaceChildren(...(total ? draw(rows) : ["None."]));
  if (total > rows.length) box.append(element("p", "quiet", `The first ${rows.length} of ${total}.`));
}

function draw(state) {
  chart(find("#throughput"), "Per second", history.throughput, [["queries", "main"], ["transactions", "calm"]], count);
  chart(find("#waits"), "Wait for a backend", history.waits, [["p50", "calm"], ["p95", "main"], ["p99", "alarm"]], duration);
  chart(find("#total"), "All pools", history.total, POOL_LINES, count);
  drawPools();
  drawList("advice", state.advice, "", (rows) => rows.map(finding));
  for (const [name, columns] of Object.entries(TABLES)) {
    drawList(name, state[name], "scroll", (rows) => [table(rows, columns ?? [...new Set(rows.flatMap(Object.keys))])]);
  }
}

async function poll() {
  try {
    // Not relative: fetch refuses an address that has a login in it.
    const address = new URL("state.json", location.origin + location.pathname);
    const response = await fetch(address, { signal: AbortSignal.timeout(10 * POLL_MILLIS) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    const state = await response.json();
    record(state);
    draw(state);
    find("#status").textContent = `${state.version} · charts span up to a minute`;
    document.body.className = "";
  } catch (failure) {
    find("#status").textContent = `No answer from the pooler (${failure.message}). Trying again…`;
    document.body.className = "stale";
  }
  setTimeout(poll, POLL_MILLIS);
}

find("#filter").addEventListener("input", drawPools);
find("#more").addEventListener("click", () => {
  showsAllPools = !showsAllPools;
  drawPools();
});
poll();
