package ingest

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/cell"
)

const sampleRows = 100

// sample is the first rows of delimited text, as one syntax splits them.
type sample struct {
	syntax
	text   []byte
	rows   []sampleRow // from the header on
	titled bool        // rows above the header were dropped
	fit    int         // how many rows are as wide as the header
}

type sampleRow struct {
	start, end int
	bounds     []int32
	flaw       string
	afterBlank bool
}

func (r sampleRow) cells() int { return len(r.bounds) - 1 }

// sniff finds the delimiter, unless s has one, and with titles the header. It prefers the
// usual delimiter, and takes another only if more rows are then as wide as their header.
func sniff(text []byte, eof bool, s syntax, usual byte, titles bool) sample {
	candidates := []byte{s.delimiter}
	if s.delimiter == 0 {
		candidates = []byte{usual, '\t', ';', ',', '|'}
	}
	var best sample
	for i, delimiter := range candidates {
		if i > 0 && (delimiter == usual || delimiter == s.quote || delimiter == s.escape || bytes.IndexByte(text, delimiter) < 0) {
			continue
		}
		s.delimiter = delimiter
		next := newSample(text, eof, s, titles)
		if i == 0 || next.fit > best.fit {
			best = next
		}
		if best.fit == len(best.rows) && !best.titled {
			break
		}
	}
	return best
}

func newSample(text []byte, eof bool, s syntax, titles bool) sample {
	h := sample{syntax: s, text: text}
	afterBlank := false
	for at := 0; at < len(text) && len(h.rows) < sampleRows; {
		end, none := s.noRow(text, at)
		if !none {
			row := sampleRow{start: at, afterBlank: afterBlank}
			row.bounds, row.end, row.flaw = s.split(nil, text, at)
			if end = row.end; end < len(text) || eof {
				h.rows = append(h.rows, row)
			}
		}
		at, afterBlank = nextLine(text, end), none
	}
	if len(h.rows) == 0 {
		return h
	}
	if titles {
		h.dropTitle()
	}
	if titles && !s.trim && h.spaced() {
		s.trim = true
		return newSample(text, eof, s, titles)
	}
	for _, row := range h.rows {
		if row.flaw == "" && row.cells() > 1 && row.cells() == h.rows[0].cells() {
			h.fit++
		}
	}
	return h
}

// spaced reports whether the header has a space after every delimiter.
func (h *sample) spaced() bool {
	header := h.rows[0]
	return header.cells() > 1 && !slices.ContainsFunc(header.bounds[1:header.cells()], func(at int32) bool {
		return int(at)+1 == len(h.text) || h.text[at+1] != ' '
	})
}

// dropTitle drops leading rows that are narrower than the table, if something else also sets
// them apart: a #, a blank row, or that the row after them is plainly a header.
func (h *sample) dropTitle() {
	widths, width := map[int]int{}, 0
	for _, row := range h.rows {
		n := row.cells()
		if widths[n]++; widths[n] >= widths[width] {
			width = n
		}
	}
	remarks, lone := true, true // whether all rows so far start with #, and fill only their first cell
	for i, row := range h.rows {
		if i > 0 && row.cells() == width && h.filled(row) > 1 {
			rest := sample{syntax: h.syntax, text: h.text, rows: h.rows[i:]}
			if remarks || row.afterBlank && rest.typed(row) < h.filled(row) || lone && rest.headsNumbers() {
				h.rows, h.titled = rest.rows, true
			}
			return
		}
		if row.cells() >= width && (h.filled(row) > 1 || width == 1) {
			return
		}
		remarks = remarks && h.text[row.start] == '#'
		lone = lone && h.filled(row) == 1
	}
}

// cell returns the content of a row's cell i, or nil if it has none.
func (h *sample) cell(row sampleRow, i int) []byte {
	if i >= row.cells() || row.flaw != "" {
		return nil
	}
	text, _ := h.content(h.text[row.bounds[i]+1:row.bounds[i+1]], new([]byte))
	return text
}

// filled returns the number of a row's cells up to the last that is not blank.
func (h *sample) filled(row sampleRow) int {
	n := row.cells()
	for n > 0 && len(bytes.TrimSpace(h.cell(row, n-1))) == 0 {
		n--
	}
	return n
}

// columns returns the header's width, less any last columns that have neither name nor values.
func (h *sample) columns() int {
	header, n := h.rows[0], 1
	for _, row := range h.rows {
		if n = max(n, h.filled(row)); n >= header.cells() || len(h.rows) == 1 {
			return header.cells()
		}
	}
	return n
}

// traits returns the evidence of column i in some rows.
func (h *sample) traits(rows []sampleRow, i int, d cell.Dialect) (t cell.Traits) {
	for _, row := range rows {
		if t |= d.Traits(h.cell(row, i)); t.Final() {
			break
		}
	}
	return t
}

func isTyped(t cell.Traits) bool { return t.Type().ID() != arrow.STRING || t.Doubt() != "" }

// typed returns how many of a row's cells are numbers, dates or booleans.
func (h *sample) typed(row sampleRow) (n int) {
	for i := range row.cells() {
		if isTyped(h.traits([]sampleRow{row}, i, cell.Dialect{})) {
			n++
		}
	}
	return n
}

// headsNumbers reports whether the first row has only words, and one of them above a typed column.
func (h *sample) headsNumbers() bool {
	if len(h.rows) < 2 || h.typed(h.rows[0]) > 0 {
		return false
	}
	for i := range h.rows[0].cells() {
		if len(h.cell(h.rows[0], i)) > 0 && isTyped(h.traits(h.rows[1:], i, cell.Dialect{})) {
			return true
		}
	}
	return false
}

// headerDoubt says what makes the header look like none, or like half of one.
func (h *sample) headerDoubt() string {
	if h.typed(h.rows[0]) > 0 && len(h.rows) > 1 && h.typed(h.rows[0]) == h.typed(h.rows[1]) {
		return "the header looks like a row of data: if it is, load with --no-header"
	}
	if rest := (sample{syntax: h.syntax, text: h.text, rows: h.rows[1:]}); len(h.rows) > 3 && h.rows[0].cells() > 1 && rest.headsNumbers() {
		return "the first row has words above columns of numbers, as a second header or a row of units would: " +
			"--skip-lines passes the lines above a header, and --null names cells that are no values"
	}
	return ""
}

// decimalCommas reports whether some column has decimal commas, and none has decimal
// points. The file's 1.234 is then no fraction, whichever column it is in.
func (h *sample) decimalCommas() (found bool) {
	for i := 0; h.delimiter != ',' && i < h.rows[0].cells(); i++ {
		plain := h.traits(h.rows[1:], i, cell.Dialect{})
		if isTyped(plain) && !isTyped(h.traits(h.rows[1:], i, cell.Dialect{Decimal: ","})) {
			return false
		}
		found = found || plain.DecimalComma()
	}
	return found
}

// weight estimates what a byte of the text comes to in columns.
func (h *sample) weight() float64 {
	const cellBytes = 8
	rows := h.rows[min(1, len(h.rows)-1):]
	cells, size := 0, 0
	for _, row := range rows {
		cells += max(row.cells(), h.rows[0].cells())
		size += row.end - row.start + 1
	}
	return max(1, float64(cellBytes*cells)/float64(size))
}
