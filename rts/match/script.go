package match

import (
	"errors"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// PlayScripts plays a match with no network: each click goes by the true view, and is
// applied on the next tick. It calls visit on every tick from 0, and stops at its error.
func PlayScripts(source Source, needs rts.Privileges, visit func(*World) error) (err error) {
	rules := source.Rules()
	scripts := make([][]rts.Click, rules.Players())
	for p := range rules.Players() {
		scripts[p], err = source.Script(p, needs)
		if err != nil {
			return err
		}
	}
	world, err := NewWorld(source, needs)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, world.Close()) }()
	for {
		if err := visit(world); err != nil || world.Tick() >= rules.TickAt(source.Duration()) {
			return err
		}
		for p := range rules.Players() {
			for ; len(scripts[p]) > 0 && scripts[p][0].At < rules.Time(world.Tick()+1); scripts[p] = scripts[p][1:] {
				order, ok := scripts[p][0].Resolve(rules, p, world.View(p))
				if !ok {
					continue
				}
				if err := world.Submit(p, order); err != nil {
					return err
				}
			}
		}
		if err := world.Step(); err != nil {
			return err
		}
	}
}
