format: 1
summary: Movers shuttle in and out of the guards' sight
duration: 10s

params:
  movers: {default: 1, min: 1, max: 30, summary: red units that move}
  guards: {default: 1, min: 1, max: 30, summary: blue units that stand}
  leg: {default: 1, min: 1, max: 10, summary: tiles that a mover goes before it turns round}

map:
  size: [32, 32]

types:
  soldier: {speed: 3, sight: 7} # tiles a second; tiles

groups:
  - name: guards
    player: blue
    count: guards
    area: [[13, 14], [18, 18]]
  # Each mover gets a leg of its own, along a row or a column, with one end in
  # the guards' joint sight and the other outside. It may start at either.
  - name: movers
    player: red
    count: movers
    edge: {of: guards, leg: leg}

orders:
  # At 3 tiles a second, a mover is turned round just as it ends a leg. Each
  # starts at a random moment, so they are not in step.
  - group: movers
    send: each unit
    spread: leg * 1s / 3
    every: leg * 1s / 3
    loop: [across, home]
