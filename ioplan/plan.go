// Package ioplan turns the byte ranges that a reader wants into few reads.
//
// A columnar scan wants many small pieces of a file, and each read has a fixed
// price: a microsecond from the page cache, tens of milliseconds from an object
// store. So nearby ranges are fetched together, as far as the bytes between them
// cost less than another read. That distance is measured, not configured.
//
// A [Device] holds what is shared by the files of one store: the measurements,
// a cache and a bound on bytes in flight. A [File] plans reads and carries
// them out against a [Source]. The package knows nothing of columns.
package ioplan

// byteRange is the bytes of a file from Start up to, but not including, End.
type byteRange struct{ Start, End int64 }

// Len returns the number of bytes in r.
func (r byteRange) Len() int64 { return r.End - r.Start }

// policy says when two ranges are fetched by one read.
type policy struct {
	Gap int64 // the most unwanted bytes between two ranges of a read
	Cap int64 // the most bytes in a read of several ranges
}

// planReads appends to reads the ascending, disjoint reads that cover wanted.
//
// Both wanted and held are sorted by Start and hold no negative offset. Wanted ranges
// may overlap. Held ranges are disjoint and already in memory: no read touches them.
func planReads(reads, wanted, held []byteRange, p policy) []byteRange {
	first := len(reads)
	var covered int64 // all wanted bytes before this offset are planned or held
	var barrier int64 // the end of the last held range passed
	for _, w := range wanted {
		for covered = max(covered, w.Start); covered < w.End; {
			if len(held) > 0 && held[0].Start <= covered {
				barrier, held = held[0].End, held[1:]
				covered = max(covered, barrier)
				continue
			}
			next := byteRange{covered, w.End}
			if len(held) > 0 {
				next.End = min(next.End, held[0].Start)
			}
			if last := len(reads) - 1; last >= first && reads[last].Start >= barrier && p.joins(reads[last], next) {
				reads[last].End = next.End
			} else {
				reads = append(reads, next)
			}
			covered = next.End
		}
	}
	return reads
}

// joins only subtracts offsets, so it cannot overflow.
func (p policy) joins(read, next byteRange) bool {
	return next.Start-read.End <= p.Gap && next.End-read.Start <= p.Cap
}
