"use strict";

// Panes draws a match three times: the server's world, and what each client holds.
//
//   const panes = new Panes(element, board);
//   panes.draw(frame, {maphack: true, selected: [redIDs, blueIDs], box: {player, from, to}});
//
// Every option may be left out. The selections are Sets, and a box's corners are
// places as locate returns them. Players are 0 for red and 1 for blue.
class Panes {
  static SCALE = 32; // steps of a frame's positions in a tile
  static TEAMS = [{name: "Red", color: "#d7301f"}, {name: "Blue", color: "#0a62c2"}];

  // canvases are the server's, red's and blue's.
  canvases = [];
  #counts = [];
  #board;
  #terrain;

  // The panes take the place of the element's content.
  constructor(element, board) {
    this.#board = board;
    this.#terrain = Panes.#drawTerrain(board);
    element.classList.add("panes");
    element.replaceChildren(...["Server", ...Panes.TEAMS.map(team => `${team.name}’s client`)].map(name => {
      const [figure, caption, title, count, canvas] = ["figure", "figcaption", "b", "span", "canvas"].map(tag => document.createElement(tag));
      title.textContent = name;
      canvas.setAttribute("aria-label", name);
      canvas.style.aspectRatio = `${board.width} / ${board.height}`;
      caption.append(title, count);
      figure.append(canvas, caption);
      this.canvases.push(canvas);
      this.#counts.push(count);
      return figure;
    }));
  }

  // locate says where a pointer event is on the map: x and y in tiles, the whole
  // tile, and whose pane it is (null for the server's). The canvas may be named,
  // for a drag that has left it. The answer is null for no pane.
  locate(event, canvas = event.target) {
    const pane = this.canvases.indexOf(canvas);
    if (pane < 0) return null;
    const box = canvas.getBoundingClientRect();
    const within = (share, tiles) => Math.min(Math.max(share * tiles, 0), tiles - 1 / Panes.SCALE);
    const x = within((event.clientX - box.left) / box.width, this.#board.width);
    const y = within((event.clientY - box.top) / box.height, this.#board.height);
    return {player: pane ? pane - 1 : null, x, y, tile: {x: Math.floor(x), y: Math.floor(y)}};
  }

  // units lists a frame's dots, with x and y in tiles.
  static units(dots) {
    const units = [];
    for (let i = 0; i < (dots?.length ?? 0); i += 4) {
      units.push({id: dots[i], kind: dots[i + 1], x: dots[i + 2] / Panes.SCALE, y: dots[i + 3] / Panes.SCALE});
    }
    return units;
  }

  draw(frame, {maphack = false, selected = [], box = null} = {}) {
    const world = frame.world.map(Panes.units);
    const server = this.#begin(0, "#fff");
    world.forEach((units, player) => this.#drawSight(server, units, Panes.TEAMS[player].color + "14", player));
    this.#drawGround(server);
    world.forEach((units, player) => this.#drawUnits(server, units, player));
    this.#counts[0].textContent = `${world[0].length} red, ${world[1].length} blue`;

    frame.clients.forEach((client, player) => {
      const [own, enemies, hidden] = [client.own, client.enemies, maphack ? client.hidden : null].map(Panes.units);
      const pane = this.#begin(player + 1, "#c3c9d1");
      this.#drawSight(pane, own, "#fff", player);
      this.#drawGround(pane);
      this.#drawUnits(pane, own, player);
      this.#drawUnits(pane, enemies, 1 - player);
      this.#drawRings(pane, hidden, "#ffd92f", "#1c2128");
      this.#drawUnits(pane, hidden, 1 - player);
      this.#drawRings(pane, own.filter(unit => selected[player]?.has(unit.id)), "transparent", "#009e73");
      if (box?.player === player) {
        pane.context.strokeStyle = "#009e73";
        pane.context.strokeRect(box.from.x, box.from.y, box.to.x - box.from.x, box.to.y - box.from.y);
      }
      this.#counts[player + 1].textContent = `sees ${enemies.length}` + (maphack ? `, maphack adds ${hidden.length}` : "");
    });
  }

  static #drawTerrain({width, height, blocked}) {
    const canvas = Object.assign(document.createElement("canvas"), {width, height});
    const image = new ImageData(width, height);
    const bits = atob(blocked ?? "");
    // Tiles as small as units are drawn paler, or the units would be lost among them.
    const rock = [74, 82, 94, width > 64 ? 85 : 160];
    for (let tile = 0; tile < width * height; tile++) {
      if (bits.charCodeAt(tile >> 3) >> (tile & 7) & 1) image.data.set(rock, 4 * tile);
    }
    canvas.getContext("2d").putImageData(image, 0, 0);
    return canvas;
  }

  // #begin clears a pane and makes a tile its unit of length.
  #begin(index, background) {
    const canvas = this.canvases[index];
    const {width, height} = this.#board;
    const shown = canvas.clientWidth || 300;
    const across = Math.round(shown * devicePixelRatio), down = Math.max(1, Math.round(across * height / width));
    if (canvas.width !== across || canvas.height !== down) Object.assign(canvas, {width: across, height: down});
    const context = canvas.getContext("2d");
    context.setTransform(across / width, 0, 0, down / height, 0, 0);
    context.fillStyle = background;
    context.fillRect(0, 0, width, height);
    const pixel = width / shown;
    context.lineWidth = pixel;
    return {context, pixel, radius: Math.max(0.38, 1.7 * pixel)};
  }

  #drawGround({context}) {
    context.imageSmoothingEnabled = false;
    context.drawImage(this.#terrain, 0, 0);
  }

  static #circles(context, units, radiusOf) {
    context.beginPath();
    for (const unit of units) {
      context.moveTo(unit.x + radiusOf(unit), unit.y);
      context.arc(unit.x, unit.y, radiusOf(unit), 0, 2 * Math.PI);
    }
  }

  // All the circles are one path, so that a tint is even where they overlap.
  #drawSight({context}, units, fill, player) {
    const mostOutlined = 30; // more outlines would hide the units
    Panes.#circles(context, units, unit => this.#board.sight?.[unit.kind] ?? 0);
    context.fillStyle = fill;
    context.fill();
    if (units.length <= mostOutlined) {
      context.strokeStyle = Panes.TEAMS[player].color + "48";
      context.stroke();
    }
  }

  // Red is round and blue is square, for those who cannot tell the colours.
  #drawUnits({context, radius}, units, player) {
    context.fillStyle = Panes.TEAMS[player].color;
    if (player === 0) {
      Panes.#circles(context, units, () => radius);
      context.fill();
    } else {
      for (const {x, y} of units) context.fillRect(x - 0.9 * radius, y - 0.9 * radius, 1.8 * radius, 1.8 * radius);
    }
  }

  #drawRings({context, radius}, units, fill, stroke) {
    Panes.#circles(context, units, () => 1.9 * radius);
    context.fillStyle = fill;
    context.strokeStyle = stroke;
    context.stroke();
    context.fill();
  }
}
