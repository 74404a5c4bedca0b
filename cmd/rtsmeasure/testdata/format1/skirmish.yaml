# Uses every key of format 1 but a map file. Never edit it: add another sample.
format: 1
name: skirmish
summary: A sample of format 1
duration: 1s
tick_rate: 30

params:
  scouts: {default: 4, min: 2, max: 8, summary: red units that raid}
  leg: 1

map: {size: [24, 16], blocked: 5%}

types:
  scout: &quick {speed: 4.5, sight: 5}
  rider: {<<: *quick, sight: 6}
  tower: {speed: 0, sight: 7}

groups:
  - {name: tower, player: blue, type: tower, tiles: [[14, 8]]}
  - {name: riders, player: blue, type: rider, count: 2}
  - {name: raiders, player: red, count: scouts, squad: 2, area: [[4, 4], [9, 12]]}
  - {name: probe, player: red, count: 1, edge: {of: tower, leg: leg}}

orders:
  - {group: raiders, at: 100ms, to: [14, 9]}
  - {group: raiders, send: any squad, at: 400ms, every: 1s / scouts, timing: random, until: 3s, to: anywhere}
  - {group: raiders, send: each squad, at: 2s, to: {by: [2, -1]}}
  - {group: probe, send: each unit, spread: 200ms, every: leg * 250ms, loop: [across, home]}
  - {group: riders, send: any unit, every: 700ms, to: {area: [[0, 0], [5, 5]]}}
  - {player: blue, units: [1, 2], send: all, at: 300ms, to: [8, 8]}
