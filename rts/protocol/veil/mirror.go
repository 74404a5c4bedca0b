package veil

import (
	"slices"

	"github.com/rtsmeasure/rtsmeasure/rts"
)

// side is one list of a view.
type side int

const (
	own side = iota
	enemies
	sides
)

// scene is what a client believes on one tick.
type scene[Plan any] struct {
	tick   rts.Tick
	armies [sides]Army[Plan]
}

func (s *scene[Plan]) set(from *scene[Plan]) {
	s.tick = from.tick
	for i := range s.armies {
		s.armies[i].set(&from.armies[i])
	}
}

func (s *scene[Plan]) view(into *rts.View) {
	into.Tick = s.tick
	into.Own = append(into.Own[:0], s.armies[own].Units...)
	into.Enemies = append(into.Enemies[:0], s.armies[enemies].Units...)
}

// mirror is the state of a game's own predictor, which both ends keep alike. After each record
// the client's is what the server's was when it made that record.
type mirror[Plan any] struct {
	rules     *rts.Rules
	predictor Predictor[Plan]
	adviser   Adviser[Plan]
	*bodyCoder

	scene[Plan]
	models models

	// The rest lasts for one tick.
	before   scene[Plan]
	sight    Sight
	leaving  [sides][]bool // for each unit
	guesses  []Guess[Plan]
	cameTrue []Guess[Plan]
	entered  [sides][]rts.Unit
}

func newMirror[Plan any](rules *rts.Rules, predictor Predictor[Plan], b *bodyCoder, first rts.Tick) *mirror[Plan] {
	adviser, ok := predictor.(Adviser[Plan])
	if !ok {
		adviser = unadvised[Plan]{}
	}
	m := &mirror[Plan]{rules: rules, predictor: predictor, adviser: adviser, bodyCoder: b, scene: scene[Plan]{tick: first - 1}}
	m.models.reset()
	return m
}

func (m *mirror[Plan]) step(s *scene[Plan]) {
	s.tick++
	m.predictor.Step(s.tick, s.armies[own], s.armies[enemies])
}

// begin is step for a tick that may be corrected.
func (m *mirror[Plan]) begin() {
	m.before.set(&m.scene)
	m.step(&m.scene)
	count := len(m.armies[own].Units)
	m.leaving[own] = slices.Grow(m.leaving[own][:0], count)[:count]
	clear(m.leaving[own])
}

// look marks the enemies of a scene that are out of sight.
func (m *mirror[Plan]) look(s *scene[Plan]) {
	m.sight, m.leaving[enemies] = m.predictor.Look(s.armies[own].Units), m.leaving[enemies][:0]
	for i := range s.armies[enemies].Units {
		m.leaving[enemies] = append(m.leaving[enemies], !m.sight.Sees(s.armies[enemies].Units[i].Pos))
	}
}

// coast takes a scene through ticks that have no record. It applies each order on
// its promised tick or, if that is past, on the first; and returns those left.
func (m *mirror[Plan]) coast(s *scene[Plan], to rts.Tick, orders []promise) []promise {
	for s.tick < to {
		m.step(s)
		for ; len(orders) > 0 && orders[0].tick <= s.tick; orders = orders[1:] {
			if orders[0].tick != unpromised {
				m.predictor.Obey(s.armies[own], orders[0].order)
			}
		}
		if len(s.armies[enemies].Units) > 0 {
			m.look(s)
			s.armies[enemies].drop(m.leaving[enemies])
		}
	}
	return orders
}

// foresaw reports whether a side, less those that are leaving, is the truth.
func (m *mirror[Plan]) foresaw(s side, truth []rts.Unit) bool {
	if s == own {
		return slices.Equal(m.armies[own].Units, truth)
	}
	for i, u := range m.armies[s].Units {
		if m.leaving[s][i] {
			continue
		}
		if len(truth) == 0 || truth[0] != u {
			return false
		}
		truth = truth[1:]
	}
	return len(truth) == 0
}

// learn ends a tick that had a record.
func (m *mirror[Plan]) learn() {
	for _, came := range m.cameTrue {
		m.adviser.Learn(m.tick, came)
	}
}
