package link

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
)

const profiles = `
- name: satellite
  summary: A dish
  delay: 300ms
  down: {rate: 20mbit, queue: 200}
  up: &poor {rate: 2mbit, loss: 1%}
  clients:
    2: {delay: 450ms, up: {rate: none}}
- Name: Train
  Jitter: 5 MS
  delay: 20ms
  burst: {p: 1%, r: 25%, loss_good: 0.1%, pass_bad: 50%}
  down: {trace: lte.txt}
  up: {reorder: yes, duplicate: 1%, burst: none}
---
name: third
down: *poor
`

// save writes a file beside the trace lte.txt.
func save(t *testing.T, name, text string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range map[string]string{name: text, "lte.txt": "1\n5\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(dir, name)
}

func TestProfileFile(t *testing.T) {
	const want = `satellite: delay 300ms, rate 20mbit down, queue 200 down, loss 1% up, rate 2mbit up; client 2: delay 450ms, rate 20mbit down, queue 200 down, loss 1% up
Train: delay 20ms ± 5ms, burst loss p 1% r 25% down, 0.1% lost between bursts down, 50% spared in bursts down, trace lte.txt down, reordering up, duplicate 1% up
third: loss 1% down, rate 2mbit down
`
	for _, text := range []string{profiles, "\uFEFF" + strings.ReplaceAll(profiles, "\n", "\r\n\r\n")} {
		found, err := Resolve(save(t, "links.yaml", text))
		if err != nil {
			t.Fatal(err)
		}
		var got string
		for _, p := range found {
			got += p.Name + ": " + p.String() + "\n"
		}
		if got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
		if longest := found[0].MaxDelay(); longest != 450*ms {
			t.Errorf("MaxDelay is %v", longest)
		}
	}
}

func TestLoneProfileTakesTheFilesName(t *testing.T) {
	if found, err := Resolve(save(t, "hotel.yml", "delay: 80ms")); err != nil || found[0].Name != "hotel" {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestProfileFileErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "p.yaml: holds 0 profiles",
		"delay: [":                          "p.yaml:1: bad YAML",
		"just words":                        "p.yaml:1: expected lines of the form",
		"name: a\ndealy: 5ms":               `p.yaml:2: unknown key "dealy": choose from name,`,
		"delay: 5ms\nDelay: 6ms":            "p.yaml:2: delay is given twice",
		"\ndelay: 50":                       `p.yaml:2: delay: "50" is not a length of time`,
		"delay:":                            "p.yaml:1: delay needs a single value",
		"up:\n  loss: 0.02":                 "p.yaml:2: loss: \"0.02\" could be a fraction",
		"latency: 5ms":                      `unknown key "latency": write delay`,
		"rtt: 5ms":                          "half the round trip",
		"up: {packet-loss: 1%}":             "write loss",
		"delay: 100msec":                    "write 100ms",
		"netem: delay soon":                 `p.yaml:1: netem: delay: "soon" is not a time`,
		"up: {down: {}}":                    `unknown key "down"`,
		"rate: 1mbit\nqueue: 0":             "p.yaml:2: queue:",
		"up: {jitter: 5ms}":                 "p.yaml:1: up: jitter of 5ms is more than the delay",
		"trace: gone.txt":                   "p.yaml:1: trace: open ",
		"trace: p.yaml":                     "is not a whole number of milliseconds",
		"clients:\n  0: {}":                 `p.yaml:2: "0" is not a client's number`,
		"clients:\n  red: {}":               `p.yaml:2: "red" is not a client's number`,
		"clients: [1]":                      "should map client numbers",
		"name: ../up":                       "needs a name",
		"summary: \"\\e[2J\"":               "control character",
		"name: Lossy":                       `already a profile named "Lossy"`,
		"- name: a\n- name: A":              `p.yaml:2: there is already a profile named "A"`,
		"- delay: 1ms\n- delay: 2ms":        "p.yaml:1: a profile needs a name",
		"&a {clients: {1: *a}}":             "p.yaml:1: the alias *a is inside its own anchor",
		strings.Repeat("#", maxFileBytes+1): "at most 1 MiB",
	} {
		_, err := Resolve(save(t, "p.yaml", text))
		testenv.WantError(t, err, want)
	}
}

func TestAliasesCannotMultiplyTheWork(t *testing.T) {
	long := "events: [&e {at: 1s, netem: " + strings.Repeat("delay 1ms ", 50_000) + "}" + strings.Repeat(", *e", 900) + "]"
	_, err := Resolve(save(t, "p.yaml", long))
	testenv.WantError(t, err, "p.yaml:1: aliases stand for more than the limit")
}

func TestUnknownProfile(t *testing.T) {
	_, err := Resolve("losy")
	testenv.WantError(t, err, "clean, fibre, cable, dsl, 4g, 3g, lossy, bursty, modem")
	if !errors.Is(err, ErrUnknownProfile) {
		t.Errorf("%v is not ErrUnknownProfile", err)
	}
	if _, err := Resolve("gone.yaml"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestReadTrace(t *testing.T) {
	if !mustTrace(t, "\uFEFF0\r\n\r\n 7 \r\n7").equal(mustTrace(t, "0\n7\n7\n")) {
		t.Error("a trace saved on Windows reads differently")
	}
	for text, want := range map[string]string{
		"": "t: a trace needs", "0\n0": "t: a trace needs", "5\n4": "t:2: 4 comes after 5", "1\n1.5": `t:2: "1.5" is not`,
		"1\n" + strings.Repeat("1", 1<<16): "t:2: the line is longer than the limit of 64 KiB",
		"-1":                               "t:1:", "1700000000000": "24 hours",
	} {
		_, err := ReadTrace("t", Mahimahi, strings.NewReader(text))
		testenv.WantError(t, err, want)
	}
}

func TestATraceMayComeFromASpreadsheet(t *testing.T) {
	for _, c := range []struct {
		format       TraceFormat
		clean, saved string
	}{
		{Mahimahi, "0\n3\n1200", "\"0\"\n,\n3,\n1.2E+03"},
		{Mahimahi, "1\n5", "\xff\xfe1\x00\r\x00\n\x005\x00"},
		{RateSteps, "0 1.5\n2.5 20", "sep=;\ntime [s];rate, Mbit/s\n0;1,5\n#NOTE! a tunnel\n;\n2,5;20;"},
	} {
		clean, err := ReadTrace("t", c.format, strings.NewReader(c.clean))
		testenv.Must(t, err)
		if saved, err := ReadTrace("t", c.format, strings.NewReader(c.saved)); err != nil || !saved.equal(clean) {
			t.Errorf("%q reads differently: %v", c.saved, err)
		}
	}
	for text, want := range map[string]string{
		"0,1\n#DIV/0!,2\n3,4": `t:2: "#DIV/0!,2" is not two numbers`,
		"#N/A\t#N/A\n3\t4":    "t:1:",
		"0;1,5\n1.200;8":      `t:2: "1.200;8" is ambiguous`,
	} {
		_, err := ReadTrace("t", RateSteps, strings.NewReader(text))
		testenv.WantError(t, err, want)
	}
}

// FuzzProfileFile wants an error that names the file, or valid profiles that are the same once stored.
func FuzzProfileFile(f *testing.F) {
	f.Add([]byte(profiles))
	f.Add([]byte(`netem: delay 80ms 20ms 5% distribution pareto loss state 1% 2% rate 1mbit 4`))
	f.Add([]byte(`down: {rate_trace: a, queue: 50, mtu: 1280}
up: {delay_trace: b, corrupt: 1%}
events:
  - {at: 3s, for: 2s, every: 10s, loss: 100%}
  - {at: 4s, up: {delay: 1s, rate: 1mbit}}
clients:
  2: {events: [{at: 1s, for: 5ms, duplicate: 2%}]}
`))
	load := func(_ string, format TraceFormat) (*Trace, error) {
		if format == Mahimahi {
			return ReadTrace("t", format, strings.NewReader("1"))
		}
		return ReadTrace("t", format, strings.NewReader("0 1\n1 2"))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		found, err := newProfileFile("p.yaml", load).parse(text)
		if err != nil {
			if !strings.HasPrefix(err.Error(), "p.yaml:") {
				t.Fatalf("no file in %q", err)
			}
			return
		}
		stored, err := json.Marshal(Profiles(found))
		testenv.Must(t, err)
		var loaded Profiles
		testenv.Must(t, json.Unmarshal(stored, &loaded))
		for i, p := range found {
			testenv.Must(t, errors.Join(p.Validate(), loaded[i].Validate()))
			if !loaded[i].Equal(p) || loaded[i].String() != p.String() {
				t.Errorf("%v came back as %v", p, loaded[i])
			}
		}
	})
}

// FuzzTrace reads a file of each format, or else a stored trace. One that is accepted must
// be the same once stored, and must carry packets.
func FuzzTrace(f *testing.F) {
	formats := []TraceFormat{Mahimahi, RateSteps, DelaySteps}
	for i, text := range []string{"0\n3\n3\n9\n", "s;rate\n0;1,5\n0,02;0\n1;20", "1.25 38.5\n1.26 2\n"} {
		trace, err := ReadTrace("t", formats[i], strings.NewReader(text))
		testenv.Must(f, err)
		stored, _ := trace.MarshalJSON()
		f.Add(uint8(i), text)
		f.Add(uint8(i), string(stored))
	}
	f.Fuzz(func(t *testing.T, format uint8, text string) {
		trace, err := ReadTrace("t", formats[int(format)%len(formats)], strings.NewReader(text))
		if err != nil {
			trace = new(Trace)
			if trace.UnmarshalJSON([]byte(text)) != nil {
				return
			}
		}
		m := Impairment{Trace: trace}
		if trace.format == DelaySteps {
			m = Impairment{DelayTrace: trace}
		}
		if m.Validate() != nil {
			return
		}
		stored, _ := trace.MarshalJSON()
		if loaded := new(Trace); loaded.UnmarshalJSON(stored) != nil || !loaded.equal(trace) {
			t.Errorf("another trace came back from %s", stored)
		}
		for _, d := range stream(newQueue(m, 1, 0), 40, 7*ms/2) {
			if d.Due < 7*ms/2*time.Duration(d.Number) {
				t.Errorf("%v left before it arrived", d)
			}
		}
	})
}

func TestATraceMayEndItsLinesInCR(t *testing.T) {
	if !mustTrace(t, strings.Repeat("7\r", 50_000)).equal(mustTrace(t, strings.Repeat("7\n", 50_000))) {
		t.Error("it reads differently")
	}
	// One byte at a time, a CRLF is always split between two reads.
	for _, end := range []string{"\n", "\r", "\r\n"} {
		_, err := ReadTrace("t", Mahimahi, iotest.OneByteReader(strings.NewReader("1"+end+end+"x")))
		testenv.WantError(t, err, "t:3:")
	}
}

func TestALabelMayBeLeftEmpty(t *testing.T) {
	found, err := Resolve(save(t, "dish.yaml", "name:\nsummary:\ndelay: 5ms\n"))
	if err != nil || found[0].Name != "dish" || found[0].Summary != "" {
		t.Errorf("got %v, %v", found, err)
	}
	_, err = Resolve(save(t, "dish.yaml", "delay:\n"))
	testenv.WantError(t, err, "delay needs a single value")
}

func TestNoBreakSpacesArePlainOnes(t *testing.T) {
	found, err := Resolve(save(t, "dish.yaml", "up:\n\u00a0\u00a0delay:\u00a05ms\n"))
	if err != nil || found[0].Up.Delay != 5*ms {
		t.Errorf("got %v, %v", found, err)
	}
}

func TestASharedTraceIsReadAndStoredOnce(t *testing.T) {
	trace := save(t, "shared.trace", "1\n4\n")
	all, err := ResolveAll([]string{
		save(t, "a.yaml", "trace: "+trace+"\nclients: {1: {delay: 5ms}}"), save(t, "b.yaml", "trace: "+trace),
		save(t, "c.yaml", "up: {trace: "+save(t, "shared.trace", "2\n")+"}"),
	})
	testenv.Must(t, err)
	if all[0].Down.Trace != all[1].Up.Trace {
		t.Error("the trace was read twice")
	}
	text, err := json.Marshal(Profiles(all))
	testenv.Must(t, err)
	var read Profiles
	testenv.Must(t, json.Unmarshal(text, &read))
	if strings.Count(string(text), `"gaps"`) != 2 || !reflect.DeepEqual([]Profile(read), all) {
		t.Errorf("stored as %s", text)
	}
	var sent TraceSet
	if !sent.Add(all[0]) || sent.Add(all[1]) {
		t.Error("only the first profile has a new trace")
	}
	_, err = new(TraceSet).Restore(sent.Abridge(all[1]))
	testenv.WantError(t, err, `the times of trace "shared.trace" are missing`)
}

func TestATraceStoredWithoutADigestIsRead(t *testing.T) {
	var read Profiles
	const released = `{"trace": {"name": "t", "gaps": "YmQGBAAA//8="}}`
	testenv.Must(t, json.Unmarshal([]byte(`[{"down": `+released+`, "up": `+released+`}]`), &read))
	if want := mustTrace(t, "1\n4\n"); !read[0].Down.Trace.equal(want) || !read[0].Up.Trace.equal(want) {
		t.Errorf("read %v", read[0].Up.Trace.times)
	}
}

func TestKeysMeanWhatANetemLineDoes(t *testing.T) {
	for line, keys := range map[string]string{
		"delay 80ms 20ms 5% distribution normal loss 1% 25% ecn": "delay: 80ms, jitter: 20ms, delay_correlation: 5%, distribution: Normal, reorder: true, " +
			"loss: 1%, loss_correlation: 25%, ecn: true",
		"delay 9ms reorder 25% 50% gap 5 corrupt 1% 2% duplicate 3% 4%": "delay: 9ms, reorder: 25%, reorder_correlation: 50%, reorder_gap: 5, " +
			"corrupt: 1%, corrupt_correlation: 2%, duplicate: 3%, duplicate_correlation: 4%",
		"loss state 5% rate 1mbit -4 48 5": "loss_state: {p13: 5%}, rate: 1mbit, overhead: {packet: -4, cell_size: 48, cell: 5}",
		"loss state 1% 2% 3% 4% 5%":        "loss_state: {p13: 1%, p31: 2%, p32: 3%, p23: 4%, p14: 5%}",
	} {
		if a, b := mustProfile(t, "{mtu: 1280, netem: "+line+"}"), mustProfile(t, "{mtu: 1280, queue: 1000, "+keys+"}"); !a.Equal(b) {
			t.Errorf("%v differs from %v", a, b)
		}
	}
}
