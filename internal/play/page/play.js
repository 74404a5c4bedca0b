
// The page of a live match. It follows the renderer, and shows only what the server's events say.

const $ = id => document.getElementById(id);

let match, panes, frame, events;
// The protocol is in the address, so that a reload keeps it.
let watched = location.hash.slice(1);
let playing = false, over = false;
const selected = [new Set(), new Set()];
let drag = null;

// Events

// A hidden tab takes no frames, and does not start the match.
function listen() {
  events?.close();
  if (over) return;
  events = new EventSource(match && !document.hidden ? `events?watch=${encodeURIComponent(watched)}` : "events");
  const on = (name, handle) => events.addEventListener(name, event => handle(JSON.parse(event.data)));
  on("match", introduction => {
    warn("");
    if (match) return;
    introduce(introduction);
    listen();
  });
  on("status", showStatus);
  on("frame", next => {
    frame = next;
    redraw();
  });
  on("outcome", showOutcome);
  on("replaced", () => end("The match is open in newer tabs. Reload this one to watch it here."));
  events.onerror = () => {
    setPlaying(false);
    warn("rtsmeasure is not answering. If it has ended, the results are in its terminal.");
  };
}

function introduce(introduction) {
  match = introduction;
  document.title = `${match.title} · rtsmeasure play`;
  $("title").textContent = match.title;
  $("link").textContent = match.link;
  panes = new Panes($("panes"), match.board);
  if (!match.protocols.some(({name}) => name === watched)) watched = match.first;
  for (const {name, summary} of match.protocols) {
    $("watch").add(Object.assign(new Option(name, name, false, name === watched), {title: summary}));
    const row = Object.assign($("costs").tBodies[0].insertRow(), {title: summary});
    for (const className of ["words", "down", "ratio", "bar", "down-rate", "up", "up-rate", "reason"]) row.insertCell().className = className;
    row.dataset.protocol = row.cells[0].textContent = name;
    row.querySelector(".bar").append(document.createElement("div"));
    row.querySelector(".reason").colSpan = 6;
  }
}

function warn(text) {
  $("trouble").textContent = text;
  $("trouble").hidden = !text;
}

function setPlaying(now) {
  playing = now;
  $("panes").classList.toggle("playing", playing);
  $("stop").disabled = !playing;
}

function end(warning) {
  over = true;
  events.close();
  setPlaying(false);
  warn(warning);
  $("watch").disabled = $("help").hidden = $("frame-rate").hidden = true;
}

function showOutcome(outcome) {
  end(outcome.error);
  $("clock").textContent = $("clock").textContent.replace("scoring…", "finished");
  for (const name of ["directory", "command", "table"]) $(name).textContent = outcome[name];
  $("outcome").hidden = !outcome.command;
  $("table").hidden = !outcome.table;
  for (const unit of document.querySelectorAll(".rate")) unit.textContent = "kbit/s mean";
}

// Counters

const minutes = seconds => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;
const fixed = (number, decimals) => Number.isFinite(number)
  ? number.toLocaleString("en-US", {minimumFractionDigits: decimals, maximumFractionDigits: decimals}) : "–";

function showStatus(status) {
  setPlaying(status.phase === "playing");
  $("clock").textContent = {
    "setting up": "Setting up the testbeds…",
    playing: minutes(status.seconds) + (status.limit < 3600 ? ` of ${minutes(status.limit)}` : ""),
    scoring: `${fixed(status.limit, 1)} s played, scoring…`,
  }[status.phase];
  $("sides").textContent = Panes.TEAMS.map(({name}, player) =>
    status.scripted[player] ? `${name} follows the script until you order it.` : `${name} is yours.`).join(" ");

  const reference = status.costs.find(cost => cost.protocol === watched);
  if (playing && reference.invalid) warn(`The testbed of ${watched} has failed, so these panes stand still. Watch another protocol.`);
  const most = Math.max(1, ...status.costs.map(cost => cost.down));
  status.costs.forEach((cost, i) => {
    const row = $("costs").tBodies[0].rows[i];
    const texts = {
      words: cost.protocol + (cost.saturated ? " (saturated)" : ""),
      down: fixed(cost.down, 0),
      ratio: reference.down ? `${fixed(cost.down / reference.down, 2)}×` : "–",
      "down-rate": fixed(cost.down_rate * 8 / 1000, 1),
      up: fixed(cost.up, 0),
      "up-rate": fixed(cost.up_rate * 8 / 1000, 1),
      reason: cost.invalid ? `invalid: ${cost.invalid}` : "",
    };
    for (const cell of row.cells) {
      const text = texts[cell.className];
      if (text !== undefined && cell.textContent !== text) cell.textContent = text;
      cell.hidden = cell.cellIndex > 0 && (cell.className === "reason") !== Boolean(cost.invalid);
    }
    row.classList.toggle("watched", cost === reference);
    row.querySelector(".bar div").style.width = `${100 * cost.down / most}%`;
  });
}

// Drawing

let drawPending = false, lastDrawn = null, framesDrawn = 0;

function redraw() {
  if (drawPending || !frame) return;
  drawPending = true;
  requestAnimationFrame(() => {
    drawPending = false;
    panes.draw(frame, {maphack: $("maphack").checked, selected, box: drag?.box});
    if (frame !== lastDrawn) framesDrawn++;
    lastDrawn = frame;
  });
}

let counted = {frames: 0, at: performance.now()};
setInterval(() => {
  const now = {frames: framesDrawn, at: performance.now()};
  $("frame-rate").textContent = playing ? `${fixed(1000 * (now.frames - counted.frames) / (now.at - counted.at), 0)} frames/s` : "";
  counted = now;
}, 1000);

// Selecting and ordering

const DRAG_PIXELS = 5; // a shorter move is a click
const REACH_PIXELS = 8, REACH_TILES = 0.7; // how near a click must be to a unit, whichever is more

const ownUnits = player => Panes.units(frame.clients[player].own);

function select(player, units, adding) {
  if (!adding) selected[player].clear();
  for (const {id} of units) selected[player].add(id);
}

function unitAt(place, canvas) {
  const reach = Math.max(REACH_TILES, REACH_PIXELS * match.board.width / canvas.clientWidth);
  const distance = unit => Math.hypot(unit.x - place.x, unit.y - place.y);
  return ownUnits(place.player).filter(unit => distance(unit) <= reach).sort((a, b) => distance(a) - distance(b))[0];
}

// Requests go one at a time, so that orders arrive in the order of their clicks.
let requests = Promise.resolve();
function post(path, body) {
  requests = requests.then(async () => {
    const response = await fetch(path, {method: "POST", body: JSON.stringify(body)});
    // 409 is an order that was overtaken by the end of the match.
    if (!response.ok && response.status !== 409) warn(`The order was refused: ${await response.text()}`);
  }).catch(() => {}); // The events' error says that the server is gone.
}

function order({player, x, y, tile}, canvas) {
  if (!selected[player].size) return;
  post("order", {player, units: [...selected[player]].sort((a, b) => a - b), to: tile});
  const ping = Object.assign(document.createElement("div"), {className: "ping", onanimationend: () => ping.remove()});
  ping.style.left = `${x / match.board.width * canvas.clientWidth}px`;
  ping.style.top = `${y / match.board.height * canvas.clientHeight}px`;
  canvas.after(ping);
}

$("panes").addEventListener("pointerdown", event => {
  const from = playing && frame && panes.locate(event);
  if (!from || from.player === null) return;
  if (event.button === 2) order(from, event.target);
  if (event.button !== 0) return;
  // A moving unit is taken where it was when the button went down.
  drag = {from, unit: unitAt(from, event.target), start: event, canvas: event.target, box: null};
  event.target.setPointerCapture(event.pointerId);
});

$("panes").addEventListener("pointermove", event => {
  if (!drag || !drag.box && Math.hypot(event.clientX - drag.start.clientX, event.clientY - drag.start.clientY) < DRAG_PIXELS) return;
  drag.box = {player: drag.from.player, from: drag.from, to: panes.locate(event, drag.canvas)};
  redraw();
});

$("panes").addEventListener("pointerup", event => {
  if (!drag) return;
  const {from, unit, box, canvas} = drag;
  if (box) {
    const between = (value, a, b) => Math.min(a, b) <= value && value <= Math.max(a, b);
    select(from.player, ownUnits(from.player).filter(({x, y}) => between(x, from.x, box.to.x) && between(y, from.y, box.to.y)), event.shiftKey);
  } else if (unit) {
    select(from.player, [unit], event.shiftKey);
  } else {
    order(from, canvas);
  }
});

$("panes").addEventListener("lostpointercapture", () => {
  drag = null;
  redraw();
});
$("panes").addEventListener("contextmenu", event => playing && event.preventDefault());

addEventListener("keydown", event => {
  if (event.key !== "Escape") return;
  for (const units of selected) units.clear();
  redraw();
});
addEventListener("resize", redraw);
document.addEventListener("visibilitychange", listen);
$("maphack").addEventListener("change", redraw);
$("stop").addEventListener("click", () => post("stop"));
$("watch").addEventListener("change", () => {
  watched = $("watch").value;
  history.replaceState(null, "", `#${watched}`);
  listen();
});

listen();
