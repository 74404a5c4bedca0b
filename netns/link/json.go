package link

import (
	"encoding/json"
	"math"
	"time"
)

type impairmentJSON struct {
	DelayMS   float64        `json:"delay_ms,omitempty"`
	JitterMS  float64        `json:"jitter_ms,omitempty"`
	Reorder   bool           `json:"reorder,omitempty"`
	Loss      float64        `json:"loss,omitempty"`
	Burst     GilbertElliott `json:"burst,omitzero"`
	Duplicate float64        `json:"duplicate,omitempty"`
	Rate      Rate           `json:"rate_bps,omitempty"`
	Queue     int            `json:"queue,omitempty"`
	Trace     *Trace         `json:"trace,omitempty"`
}

// MarshalJSON writes times in milliseconds, shares as fractions and the rate
// in bits a second, and leaves out what is not set.
func (m Impairment) MarshalJSON() ([]byte, error) {
	return json.Marshal(impairmentJSON{
		DelayMS: milliseconds(m.Delay), JitterMS: milliseconds(m.Jitter), Reorder: m.Reorder,
		Loss: m.Loss, Burst: m.Burst, Duplicate: m.Duplicate, Rate: m.Rate, Queue: m.Queue, Trace: m.Trace,
	})
}

// UnmarshalJSON reads what MarshalJSON writes. It does not validate.
func (m *Impairment) UnmarshalJSON(data []byte) error {
	var j impairmentJSON
	if err := json.Unmarshal(data, &j); err != nil {
		return err
	}
	*m = Impairment{
		Delay: fromMilliseconds(j.DelayMS), Jitter: fromMilliseconds(j.JitterMS), Reorder: j.Reorder,
		Loss: j.Loss, Burst: j.Burst, Duplicate: j.Duplicate, Rate: j.Rate, Queue: j.Queue, Trace: j.Trace,
	}
	return nil
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }

func fromMilliseconds(ms float64) time.Duration {
	return time.Duration(math.Round(ms * float64(time.Millisecond)))
}
