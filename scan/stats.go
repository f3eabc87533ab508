package scan

import (
	"fmt"
	"sync/atomic"

	"github.com/flightd/flightd/ioplan"
)

// Stats says what a scan read and what it skipped.
type Stats struct {
	Rows           int64 `json:"rows"`
	Files          int64 `json:"files"`
	FilesSkipped   int64 `json:"files_skipped"`
	Spreads        int64 `json:"spreads"`
	SpreadsSkipped int64 `json:"spreads_skipped"` // of which no column was read
	PagesRead      int64 `json:"pages_read"`
	PagesSkipped   int64 `json:"pages_skipped"` // of the columns read, and not decoded
	RangesWanted   int64 `json:"ranges_wanted"`
	Reads          int64 `json:"reads"`
	BytesWanted    int64 `json:"bytes_wanted"`
	BytesRead      int64 `json:"bytes_read"`
	BytesStored    int64 `json:"bytes_stored"` // of all the spreads, skipped or not
}

// Add adds the figures of another scan.
func (s *Stats) Add(other Stats) {
	s.Rows += other.Rows
	s.Files += other.Files
	s.FilesSkipped += other.FilesSkipped
	s.Spreads += other.Spreads
	s.SpreadsSkipped += other.SpreadsSkipped
	s.PagesRead += other.PagesRead
	s.PagesSkipped += other.PagesSkipped
	s.RangesWanted += other.RangesWanted
	s.Reads += other.Reads
	s.BytesWanted += other.BytesWanted
	s.BytesRead += other.BytesRead
	s.BytesStored += other.BytesStored
}

func (s Stats) String() string {
	return fmt.Sprintf(`rows:    %d
files:   %d, %d skipped
spreads: %d, %d skipped
pages:   %d decoded, %d skipped
reads:   %d for %d ranges
bytes:   %d read for %d wanted, of %d stored`,
		s.Rows, s.Files, s.FilesSkipped, s.Spreads, s.SpreadsSkipped, s.PagesRead, s.PagesSkipped,
		s.Reads, s.RangesWanted, s.BytesRead, s.BytesWanted, s.BytesStored)
}

// counters is what the tasks of a scan count as they go.
type counters struct {
	io                                   ioplan.Stats
	spreadsRead, pagesRead, pagesSkipped atomic.Int64
}

// Stats returns the figures of the scan so far.
func (r *Reader) Stats() Stats {
	s, c := r.stats, &r.counters
	s.SpreadsSkipped = s.Spreads - c.spreadsRead.Load()
	s.PagesRead, s.PagesSkipped = c.pagesRead.Load(), c.pagesSkipped.Load()
	s.RangesWanted, s.Reads = c.io.RangesWanted.Load(), c.io.Reads.Load()
	s.BytesWanted, s.BytesRead = c.io.BytesWanted.Load(), c.io.BytesRead.Load()
	return s
}
