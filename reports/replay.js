"use strict";

// Plays the replays that the report holds.
(() => {
  const data = document.getElementById("reels");
  if (!data) return;
  const reels = JSON.parse(data.textContent);
  const [cell, protocol, maphack, play, scrub, clock, counters, about, stage] =
    ["cell", "protocol", "maphack", "play", "scrub", "clock", "counters", "about", "stage"].map(name => document.getElementById("replay-" + name));

  let frames = [], panes = null;
  let at = 0; // seconds
  let poster = true; // whether the moment shown is one that the reader did not choose
  let animation = null;
  let latestLoad = 0;

  const listsOf = frame => [...frame.world, ...frame.clients.flatMap(client => [client.own, client.enemies, client.hidden ??= []])];

  // unpack undoes the packing: gzip, and dots that are differences.
  async function unpack(packed) {
    const bytes = Uint8Array.from(atob(packed), letter => letter.charCodeAt(0));
    const replay = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
    const last = [];
    for (const frame of replay.frames) {
      listsOf(frame).forEach((dots, list) => {
        last[list] ??= new Map();
        for (let i = 0, id = 0; i < dots.length; i += 4) {
          id = dots[i] = id + dots[i] | 0;
          const [x, y] = last[list].get(id) ?? [0, 0];
          last[list].set(id, [dots[i + 2] += x, dots[i + 3] += y]);
        }
      });
    }
    return replay;
  }

  // frameAt moves the last frame's units part of the way to the next frame's.
  function frameAt(seconds) {
    const index = Math.max(frames.findLastIndex(frame => frame.at <= seconds), 0);
    const frame = structuredClone(frames[index]), next = frames[index + 1];
    if (!next || seconds <= frame.at) return frame;
    const share = (seconds - frame.at) / (next.at - frame.at);
    // Further than any unit walks: an ID that has passed to another unit.
    const leap = Panes.SCALE * (1 + 12 * (next.at - frame.at));
    const targets = listsOf(next);
    listsOf(frame).forEach((dots, list) => {
      const target = targets[list], places = new Map();
      for (let i = 0; i < target.length; i += 4) places.set(target[i], i);
      for (let i = 0; i < dots.length; i += 4) {
        const place = places.get(dots[i]);
        if (place === undefined) continue;
        const dx = target[place + 2] - dots[i + 2], dy = target[place + 3] - dots[i + 3];
        if (Math.hypot(dx, dy) > leap) continue;
        dots[i + 2] += share * dx;
        dots[i + 3] += share * dy;
      }
    });
    return frame;
  }

  const end = () => frames.at(-1).at;

  function show() {
    if (!panes) return;
    const frame = frameAt(at);
    panes.draw(frame, {maphack: maphack.checked});
    scrub.value = at / end() || 0;
    clock.textContent = `${at.toFixed(1)} / ${end().toFixed(1)} s`;
    counters.textContent = `${frame.down.toLocaleString("en")} bytes down, ${frame.up.toLocaleString("en")} up`;
  }

  function pause() {
    cancelAnimationFrame(animation);
    animation = null;
    play.textContent = "Play";
  }

  function start() {
    if (poster || at >= end()) at = 0;
    poster = false;
    play.textContent = "Pause";
    let before = null;
    animation = requestAnimationFrame(function step(now) {
      at = Math.min(at + (now - (before ?? now)) / 1000, end());
      before = now;
      show();
      if (at < end()) animation = requestAnimationFrame(step);
      else pause();
    });
  }

  // Another protocol takes up at the same moment of the same match.
  async function load(rewind) {
    const mine = ++latestLoad;
    const take = reels[cell.selectedIndex].replays[protocol.selectedIndex];
    const replay = await unpack(take.packed);
    if (mine !== latestLoad) return;
    frames = replay.frames;
    panes = new Panes(stage, replay);
    if (rewind) poster = animation === null;
    at = !rewind ? Math.min(at, end()) : poster ? busiestMoment() : 0;
    about.textContent = take.about;
    stage.dataset.protocol = take.protocol;
    show();
  }

  // A replay opens where the clients see most, since its first frame often shows nothing.
  function busiestMoment() {
    const seen = frame => frame.clients[0].enemies.length + frame.clients[1].enemies.length;
    const most = Math.max(...frames.map(seen)), busiest = frames.filter(frame => seen(frame) === most);
    return busiest[busiest.length >> 1].at;
  }

  function chooseCell() {
    const chosen = protocol.value;
    protocol.replaceChildren(...reels[cell.selectedIndex].replays.map(take => new Option(take.protocol, take.protocol, false, take.protocol === chosen)));
    load(true);
  }

  cell.replaceChildren(...reels.map(reel => new Option(reel.cell)));
  cell.selectedIndex = reels.reduce((most, reel, i) => reel.activity > reels[most].activity ? i : most, 0);
  cell.onchange = chooseCell;
  protocol.onchange = () => load(false);
  maphack.onchange = show;
  play.onclick = () => animation === null ? panes && start() : pause();
  scrub.oninput = () => {
    poster = false;
    if (panes) at = scrub.value * end();
    show();
  };
  addEventListener("resize", show);
  chooseCell();
})();
