format: 1
summary: Movers cross open ground in a straight line past standing guards
duration: 10s

params:
  movers: {default: 1, min: 1, max: 50, summary: red units that move}
  guards: {default: 1, min: 1, max: 30, summary: blue units that stand}

map:
  size: [32, 32]

types:
  soldier: {speed: 3, sight: 7} # tiles a second; tiles

# Each unit gets a random tile of its area, which is given by two corners [x, y].
# Any mover's row passes within 6 tiles of any guard, and both its ends are at
# least 8 tiles away: it starts unseen, is seen, and ends unseen.
groups:
  - name: guards
    player: blue
    count: guards
    area: [[13, 14], [18, 18]]
  - name: movers
    player: red
    count: movers
    area: [[0, 12], [5, 20]]

orders:
  # One click for each mover, at a random moment in the first half second.
  - group: movers
    send: each unit
    spread: 500ms
    to: {by: [26, 0]}
