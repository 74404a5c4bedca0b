format: 1
summary: Two armies move in groups, at a human player's rate of orders
duration: 30s

params:
  units: {default: 200, min: 1, max: 10000, summary: units a side}
  group: {default: 25, min: 1, max: 10000, summary: units that one order sends}
  orders: {default: 120, min: 1, max: 6000, summary: orders a minute from each player}
  size: {default: 128, min: 8, max: 4096, summary: width and height of the map in tiles}

# The seed chooses which tiles are blocked.
map:
  size: [size, size]
  blocked: 10%

types:
  soldier: {speed: 3, sight: 7} # tiles a second; tiles

# Each squad starts gathered round a random tile of the map.
groups:
  - {name: reds, player: red, count: units, squad: group}
  - {name: blues, player: blue, count: units, squad: group}

# Each click sends one squad to a random place, where every unit gets a tile.
orders:
  - {group: reds, send: any squad, every: 1m / orders, timing: random, to: anywhere}
  - {group: blues, send: any squad, every: 1m / orders, timing: random, to: anywhere}
