// Command tickbench times a server tick (simulation, sight and encoding for both
// players) on one core, for each protocol, in battles on a 512 × 512 map. It
// also times one client's decoding of a tick.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/score"
	"github.com/rtsmeasure/rtsmeasure/rts"
	"github.com/rtsmeasure/rtsmeasure/rts/protocol/catalogue"
	"github.com/rtsmeasure/rtsmeasure/rts/virtual"
	"github.com/rtsmeasure/rtsmeasure/scenarios"
)

const seed = 4242

func main() {
	runtime.GOMAXPROCS(1)
	fmt.Println("protocol    units  mean ms  p99 ms  × the 1,000  client ms  steady ticks that allocate")
	for _, entry := range catalogue.All() {
		if len(os.Args) > 1 && os.Args[1] != entry.Name {
			continue
		}
		var smallest float64
		for _, units := range []int{1000, 10_000} {
			t, err := measure(entry.Protocol, units)
			if err != nil {
				log.Fatalf("%s: %v", entry.Name, err)
			}
			mean := t.server.Seconds() * 1000 / float64(len(t.ticks))
			if smallest == 0 {
				smallest = mean
			}
			fmt.Printf("%-9s %7d %8.3f %7.2f %12.1f %10.3f  %d of %d\n", entry.Name, units, mean, score.PercentileMS(t.ticks, 99),
				mean/smallest, t.clients.Seconds()*1000/float64(len(t.ticks)*int(rts.Players)), t.allocating, t.steady)
		}
	}
}

type timings struct {
	ticks           []time.Duration
	server, clients time.Duration
	// A steady tick applies no order, and is in the second half of the match.
	steady, allocating int
}

func measure(protocol rts.Protocol, units int) (t timings, err error) {
	setup, err := battle(units)
	if err != nil {
		return t, err
	}
	var outbox outbox
	_, err = virtual.Play(virtual.Options{
		Protocol: timeClients(outbox.wrap(protocol), &t.clients), Setup: setup, Link: virtual.Link{Delay: 25 * time.Millisecond},
		AroundTick: func(m *virtual.Match, tick func()) {
			var before, after runtime.MemStats
			outbox.holding = true
			runtime.ReadMemStats(&before)
			began := time.Now()
			tick()
			// What an end puts off until its packets have left is part of the tick too.
			for _, end := range m.Host.Ends {
				if now := m.Network.Now(); end.Deadline() <= now {
					end.Wake(now)
				}
			}
			took := time.Since(began)
			runtime.ReadMemStats(&after)
			outbox.flush()

			t.ticks, t.server = append(t.ticks, took), t.server+took
			world := m.Host.World
			if len(world.Applied(rts.Red))+len(world.Applied(rts.Blue)) == 0 && setup.Rules.Time(world.Tick()) > setup.Duration/2 {
				t.steady++
				t.allocating += int(min(after.Mallocs-before.Mallocs, 1))
			}
		},
	})
	return t, err
}

func battle(units int) (*rts.Setup, error) {
	source, err := scenarios.Load("battle")
	if err != nil {
		return nil, err
	}
	scenario, err := scenarios.Parse(source)
	if err != nil {
		return nil, err
	}
	return scenario.Build(scenarios.Settings{Params: map[string]int{"units": units / 2, "size": 512}, Duration: 2 * time.Minute}, seed)
}

// outbox holds a tick's packets back until it has been timed, so that the
// virtual network's work is not charged to the server.
type outbox struct {
	holding bool
	data    []byte
	packets []packet
}

type packet struct {
	to      rts.Sender
	channel rts.Channel
	size    int
}

type heldPort struct {
	rts.ServerPort
	outbox *outbox
}

func (p heldPort) Send(ch rts.Channel, data []byte) {
	o := p.outbox
	o.data, o.packets = append(o.data, data...), append(o.packets, packet{p.ServerPort, ch, len(data)})
	if !o.holding {
		o.flush()
	}
}

func (o *outbox) flush() {
	rest := o.data
	for _, p := range o.packets {
		p.to.Send(p.channel, rest[:p.size])
		rest = rest[p.size:]
	}
	o.holding, o.data, o.packets = false, o.data[:0], o.packets[:0]
}

func (o *outbox) wrap(p rts.Protocol) rts.Protocol {
	wrapped := p
	wrapped.NewServer = func(cfg rts.Config, port rts.ServerPort) rts.Server { return p.NewServer(cfg, heldPort{port, o}) }
	if p.NewServers != nil {
		wrapped.NewServers = func(cfgs [rts.Players]rts.Config, ports [rts.Players]rts.ServerPort) [rts.Players]rts.Server {
			return p.NewServers(cfgs, [rts.Players]rts.ServerPort{heldPort{ports[rts.Red], o}, heldPort{ports[rts.Blue], o}})
		}
	}
	return wrapped
}

type timedClient struct {
	rts.Client
	total *time.Duration
}

func timeClients(p rts.Protocol, total *time.Duration) rts.Protocol {
	wrapped := p
	wrapped.NewClient = func(cfg rts.Config, port rts.ClientPort) rts.Client {
		return timedClient{p.NewClient(cfg, port), total}
	}
	return wrapped
}

func (c timedClient) charge(began time.Time) { *c.total += time.Since(began) }

func (c timedClient) Receive(now time.Duration, ch rts.Channel, data []byte) error {
	defer c.charge(time.Now())
	return c.Client.Receive(now, ch, data)
}

func (c timedClient) Wake(now time.Duration) {
	defer c.charge(time.Now())
	c.Client.Wake(now)
}
