// Draws the curve under each slider, and shows a computed stop's figures while a slider is moved.
// The data comes from drag.py. Streamlit owns the cards, so they only get attributes for style.css.
const FIRST_WAIT = 1000;
const LONGEST_WAIT = 8000;
const HEIGHT = 34;
const LIVE_PARTS = ".st-key-status, .st-key-headlines, .st-key-main-charts, .st-key-epochs";
let [data, touched, shown, timer, watcher, wait] = [];

const all = (selector) => [...document.querySelectorAll(selector)];
const inputOf = (name) => all(`[class*="st-key-${name}-"]:not([data-retained]) [type=range]`).pop();
const valueOf = (input) => Number(input?.getAttribute("aria-valuetext")?.replaceAll(",", ""));
const isAt = (input, value) => Math.abs(valueOf(input) - value) <= 1e-5 * value;
const isDragging = () => Boolean(document.querySelector("[data-testid=stSlider] [data-dragging]"));
const least = (items, size) => items.reduce((a, b) => (size(b) < size(a) ? b : a));

function add(parent, tag, attributes, text = "") {
  const shape = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) shape.setAttribute(name, value);
  shape.textContent = text;
  return parent.appendChild(shape);
}

function drawCurve(place, { steps, stops }) {
  const known = stops.filter((stop) => stop.value !== null);
  place.replaceChildren();
  const svg = add(place, "svg", { width: "100%", height: HEIGHT, role: "img" });
  if (known.length < 2) return svg.setAttribute("aria-label", "This curve is not computed yet.");
  // All curves have one scale, so a flat one means that its slider matters little.
  const values = Object.values(data.sliders).flatMap((one) => one.stops.flatMap((s) => s.value ?? []));
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const x = (stop) => `${(100 * steps.indexOf(stop.at)) / (steps.length - 1)}%`;
  const y = (value) => HEIGHT - 3 - ((HEIGHT - 8) * (value - low)) / (high - low || 1);
  const best = data.direction && least(known, (stop) => -data.direction * stop.value);
  if (best && data.noise) {
    const ends = [best.value, best.value - data.direction * data.noise].map(y);
    const [top, bottom] = [Math.max(Math.min(...ends), 0), Math.min(Math.max(...ends), HEIGHT)];
    add(svg, "rect", { y: top, height: bottom - top, width: "100%" });
  }
  known.forEach((stop, n) => {
    const before = known[n - 1] ?? stop;
    add(svg, "line", { x1: x(before), y1: y(before.value), x2: x(stop), y2: y(stop.value) });
    add(svg, "circle", { cx: x(stop), cy: y(stop.value), r: 1.7 });
  });
  const words = best ? `The best is ${best.words}, at ${best.at}.` : "";
  svg.setAttribute("aria-label", `${data.metric} at ${known.length} stops. ${words}`);
  if (best) add(svg, "text", { x: x(best), y: y(best.value) }, "★");
}

function legend() {
  return [
    `The curves show ${data.metric}.`,
    data.direction ? "★ is the best stop." : "",
    data.direction && data.noise ? "A gap within the band can be chance." : "",
    data.budget ? `To stay within about ${data.budget} s of computing, they skip some stops.` : "",
    data.left ? `${data.left} stops to go.` : "",
  ].join(" ");
}

// The computed stop that is nearest to the slider in hand, unless the page is about that already.
function nearest() {
  const name = Object.keys(data.sliders).find((one) => touched && inputOf(one) === touched);
  if (!name || (isAt(touched, data.sliders[name].own) && !isDragging())) return null;
  const { steps, stops } = data.sliders[name];
  const place = steps.indexOf(least(steps, (step) => Math.abs(step - valueOf(touched))));
  const stop = least(stops, (one) => Math.abs(steps.indexOf(one.at) - place));
  const hasMoved = ([one, { own }]) => one !== name && inputOf(one) && !isAt(inputOf(one), own);
  const isExact = isAt(touched, stop.at) && !Object.entries(data.sliders).some(hasMoved);
  return { stop, stops, words: `${isExact ? "Showing" : "Nearest computed stop:"} ${stop.name}` };
}

function show(found) {
  if (found?.stop === shown?.stop && found?.words === shown?.words) return;
  shown = found;
  const mark = (element, name, value) =>
    value ? element?.setAttribute(name, value) : element?.removeAttribute(name);
  const status = document.querySelector(".st-key-status");
  mark(status, "data-stop", found?.words);
  const results = status?.parentElement.closest("[data-testid=stVerticalBlock]");
  results?.toggleAttribute("data-dragged", Boolean(found));
  for (const part of results?.children ?? []) {
    part.toggleAttribute("data-faded", Boolean(found) && !part.querySelector(LIVE_PARTS));
  }
  all(".st-key-headlines [data-testid=stMetric]").forEach((card, n) => {
    const [value, change, sign] = found?.stop.cards[n] ?? [];
    const delta = card.querySelector("[data-testid=stMetricDelta]");
    mark(card.querySelector("[data-testid=stMetricValue]"), "data-shown", value);
    mark(delta, "data-shown", change && `${["↓", "", "↑"][sign + 1]} ${change}`);
    mark(delta, "data-gain", change && String(sign * data.directions[n]));
  });
  // The axes hold every stop of this slider, or the marks would seem not to move.
  const top = (...fields) =>
    1.03 * Math.max(...found.stops.flatMap((s) => fields.flatMap((f) => s.columns[f] ?? [])));
  document.body.value = found && {
    "This run": found.stop.columns,
    "Previous run": data.own,
    top: { rate: top("rate", "high"), value: top("value"), share: top("share") },
  };
  document.body.dispatchEvent(new Event("dragged"));
}

function update(isNew) {
  for (const place of all(".lmf-curve")) {
    const slider = data.sliders[place.dataset.slider];
    if (slider && (isNew || !place.firstChild)) drawCurve(place, slider);
  }
  for (const place of all(".lmf-curves-legend")) {
    if (isNew || !place.firstChild) place.textContent = legend();
  }
  if (document.activeElement?.type === "range") touched = document.activeElement;
  show(nearest());
}

export default function ({ data: text, setTriggerValue }) {
  const before = data;
  data = JSON.parse(text);
  // A busy server makes little progress, and is then asked less often.
  wait = Math.min(before?.left === data.left ? 2 * wait : data.slowdown * FIRST_WAIT, LONGEST_WAIT);
  const ask = () => {
    const app = document.querySelector("[data-testid=stApp]").dataset;
    const isFree = app.testScriptState === "notRunning" && !document.hidden && !isDragging();
    if (isFree) setTriggerValue("ask", Date.now());
    timer = setTimeout(ask, isFree ? LONGEST_WAIT : FIRST_WAIT);
  };
  const rest = () => {
    clearTimeout(timer);
    watcher?.disconnect();
  };
  rest();
  if (data.left) timer = setTimeout(ask, wait);
  watcher = new MutationObserver(() => update(false));
  const changes = { attributeFilter: ["aria-valuetext", "data-dragging"], childList: true };
  watcher.observe(document.querySelector(".st-key-controls"), { ...changes, subtree: true });
  update(true);
  return () => {
    rest();
    show(null);
  };
}
