format: 1
summary: Each unit gets a new random destination every 3 s on average
duration: 10s

params:
  units: {default: 10, min: 1, max: 10000, summary: units a side}

# The seed chooses which tiles are blocked.
map:
  size: [32, 32]
  blocked: 10%

types:
  soldier: {speed: 3, sight: 7} # tiles a second; tiles

# With no area, a group is scattered over the whole map.
groups:
  - {name: reds, player: red, count: units}
  - {name: blues, player: blue, count: units}

orders:
  - {group: reds, send: each unit, every: 3s, timing: random, to: anywhere}
  - {group: blues, send: each unit, every: 3s, timing: random, to: anywhere}
