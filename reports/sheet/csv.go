package sheet

import (
	"encoding/csv"
	"io"
	"regexp"
	"strings"
	"sync"
)

var plainNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^-[0-9]+(\.[0-9]+)?$`) })

// CSV writes records, the first of which is the header. A field that a
// spreadsheet would run as a formula gets a leading apostrophe.
func CSV(w io.Writer, records [][]string) error {
	out := csv.NewWriter(w)
	var fields []string
	for _, record := range records {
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
