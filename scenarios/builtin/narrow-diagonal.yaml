format: 1
summary: Movers go corner to corner through a winding corridor, turning in the guards' sight
duration: 15s

params:
  movers: {default: 1, min: 1, max: 25, summary: red units that move}
  guards: {default: 1, min: 1, max: 25, summary: blue units that stand}

# A dot is open and a # is blocked. Walls stop movement, not sight.
map:
  rows: |
    ################################
    #.......########################
    #.......########################
    #.......########################
    #.......########################
    #.......########################
    #...........####################
    #...........####################
    ##########..####################
    ##########..####################
    ##########..####################
    ##########......################
    ##########......################
    ##############..################
    ##############..################
    ##############.....#############
    ##############.....#############
    #################..#############
    #################..#############
    #################..#############
    #################......#########
    #################......#########
    #####################..#########
    #####################..#########
    #####################..........#
    #####################..........#
    ########################.......#
    ########################.......#
    ########################.......#
    ########################.......#
    ########################.......#
    ################################

types:
  soldier: {speed: 3, sight: 7} # tiles a second; tiles

# Each unit gets a random open tile of its area, which is given by two corners
# [x, y]. The guards line the middle of the corridor, out of sight of both rooms.
groups:
  - name: guards
    player: blue
    count: guards
    area: [[12, 12], [19, 20]]
  - name: movers
    player: red
    count: movers
    area: [[2, 2], [6, 6]]

orders:
  # One click for each mover, at a random moment in the first half second.
  - group: movers
    send: each unit
    spread: 500ms
    to: {by: [23, 23]}
