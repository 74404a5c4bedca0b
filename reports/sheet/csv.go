package sheet

import (
	"encoding/csv"
	"io"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync"
)

var plainNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-[0-9]+(\.[0-9]+)?$`) })

// CSV writes records, the first of which is the header. A field that a
// spreadsheet would run as a formula gets a leading apostrophe.
func CSV(w io.Writer, records [][]string) error { return StreamCSV(w, slices.Values(records)) }

// StreamCSV is [CSV] for more records than should be held at once. It keeps none,
// so each may reuse the slice of the last.
func StreamCSV(w io.Writer, records iter.Seq[[]string]) error {
	out := csv.NewWriter(w)
	var fields []string
	for record := range records {
		fields = fields[:0]
		for _, field := range record {
			field = Printable(field)
			if strings.IndexAny(strings.TrimSpace(field), "=+-@") == 0 && !plainNumber().MatchString(field) {
				field = "'" + field
			}
			fields = append(fields, field)
		}
		if err := out.Write(fields); err != nil {
			return err
		}
	}
	out.Flush()
	return out.Error()
}
