package link

import (
	"fmt"
	"slices"
	"strings"
)

// describedEvents keeps the description of a profile to a line.
const describedEvents = 4

// String lists the settings and the events on one line.
func (p Profile) String() string {
	parts := []string{describePair(p.Down.settings(), p.Up.settings())}
	for _, o := range p.Overrides {
		if o.Down.Equal(p.Down) && o.Up.Equal(p.Up) {
			continue // The client has only events of its own.
		}
		parts = append(parts, fmt.Sprintf("client %d: %s", o.Client, describePair(o.Down.settings(), o.Up.settings())))
	}
	for i, e := range p.Events {
		if i == describedEvents {
			parts = append(parts, fmt.Sprintf("%d events in all", len(p.Events)))
			break
		}
		parts = append(parts, e.String())
	}
	return strings.Join(parts, "; ")
}

// String says when the event happens and what it changes.
func (e Event) String() string {
	when := fmt.Sprint("from ", e.At)
	if e.For > 0 {
		when = fmt.Sprintf("at %v for %v", e.At, e.For)
	}
	if e.Every > 0 {
		when += fmt.Sprint(" every ", e.Every)
	}
	return when + ": " + e.label()
}

func (e Event) label() string {
	label := describePair(e.Down.settings(), e.Up.settings())
	if e.Client != 0 {
		label += fmt.Sprint(" for client ", e.Client)
	}
	return label
}

// String lists the settings on one line.
func (m Impairment) String() string { return describePair(m.settings(), m.settings()) }

// describePair names once what both directions share.
func describePair(down, up []string) string {
	var shared, own []string
	for _, setting := range down {
		if slices.Contains(up, setting) {
			shared = append(shared, setting)
		} else {
			own = append(own, setting+" down")
		}
	}
	for _, setting := range up {
		if !slices.Contains(shared, setting) {
			own = append(own, setting+" up")
		}
	}
	if len(shared)+len(own) == 0 {
		return "unimpaired"
	}
	return strings.Join(append(shared, own...), ", ")
}

func (c Change) settings() []string {
	list := c.To.settings()
	for _, s := range c.named() {
		var alone Impairment
		s.copy(&alone, &c.To)
		if alone.IsZero() {
			list = append(list, "no "+s.key)
		}
	}
	return list
}

func (m Impairment) settings() []string {
	var list []string
	add := func(set bool, format string, args ...any) {
		if set {
			list = append(list, fmt.Sprintf(format, args...))
		}
	}
	addShare := func(name string, share, correlation float64) {
		add(share != 0, "%s %s", name, FormatShare(share))
		add(correlation != 0, "%s correlation %s", name, FormatShare(correlation))
	}
	add(m.Delay != 0 && m.Jitter == 0, "delay %v", m.Delay)
	add(m.Delay != 0 && m.Jitter != 0, "delay %v ± %v", m.Delay, m.Jitter)
	add(m.Delay == 0 && m.Jitter != 0, "jitter %v", m.Jitter)
	add(m.Distribution != Uniform, "%s distribution", m.Distribution)
	addShare("delay", 0, m.DelayCorrelation)
	add(m.DelayTrace != nil, "delay trace %v", m.DelayTrace)
	add(m.Reorder, "reordering")
	addShare("reorder", m.ReorderShare, m.ReorderCorrelation)
	add(m.ReorderGap > 1, "reorder gap %d", m.ReorderGap)
	addShare("loss", m.Loss, m.LossCorrelation)
	if m.Loss != 0 && m.LossCorrelation != 0 {
		add(true, "about %.2f%% lost in effect", 100*m.MeanLoss())
	}
	add(m.Burst.P != 0, "burst loss p %s r %s", FormatShare(m.Burst.P), FormatShare(m.Burst.R))
	add(m.Burst.LossGood != 0, "%s lost between bursts", FormatShare(m.Burst.LossGood))
	add(m.Burst.PassBad != 0, "%s spared in bursts", FormatShare(m.Burst.PassBad))
	s := m.LossState
	add(s != FourState{}, "loss state %s %s %s %s %s",
		FormatShare(s.P13), FormatShare(s.P31), FormatShare(s.P32), FormatShare(s.P23), FormatShare(s.P14))
	add(m.ECN, "ECN")
	addShare("duplicate", m.Duplicate, m.DuplicateCorrelation)
	addShare("corrupt", m.Corrupt, m.CorruptCorrelation)
	add(m.Rate != 0, "rate %v", m.Rate)
	add(m.Overhead.Packet != 0, "overhead %d B", m.Overhead.Packet)
	add(m.Overhead.CellSize != 0, "cells of %d%+d B", m.Overhead.CellSize, m.Overhead.Cell)
	add(m.Trace != nil, "trace %v", m.Trace)
	add(m.Queue != 0, "queue %d", m.Queue)
	add(m.Slot.Max != 0, "slots of %v to %v", m.Slot.Min, m.Slot.Max)
	add(m.Slot.Jitter != 0, "%s slots of %v ± %v", m.Slot.Distribution, m.Slot.Delay, m.Slot.Jitter)
	add(m.Slot.Packets != 0, "%d packets a slot", m.Slot.Packets)
	add(m.Slot.Bytes != 0, "%d B a slot", m.Slot.Bytes)
	add(m.MTU != 0, "MTU %d", m.MTU)
	return list
}
