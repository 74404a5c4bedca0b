package run

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"testing"

	"github.com/rtsmeasure/rtsmeasure/internal/testenv"
	"github.com/rtsmeasure/rtsmeasure/results"
)

// FuzzStoredReplay holds that any replay that passes its check is packed with all its frames.
func FuzzStoredReplay(f *testing.F) {
	f.Add([]byte(`{"width":4,"height":4,"frames":[{"world":[[1,0,5,5],[2,0,9,9]],"clients":[{"own":[1,0,5,5],"hidden":[2,0]}]},{"world":[[1,0,6,5]]}]}`))
	f.Add([]byte(`{"width":4,"height":4,"players":3,"unit_stride":2,"fields":[{"name":"a"}],"frames":[{"world":[[1,0,5,5,1,7,1,0,5,5,1,8]]}]}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		var stored, shown results.Replay
		if json.Unmarshal(data, &stored) != nil || checkReplay(&stored) != nil {
			return
		}
		packed := packedReplay{run: new(results.Run), replay: &stored}
		packed.pack(len(stored.Frames))
		unpacked, err := gzip.NewReader(bytes.NewReader(packed.Packed))
		testenv.Must(t, err)
		testenv.Must(t, json.NewDecoder(unpacked).Decode(&shown))
		if len(shown.Frames) != len(stored.Frames) {
			t.Errorf("%d frames of %d", len(shown.Frames), len(stored.Frames))
		}
	})
}
