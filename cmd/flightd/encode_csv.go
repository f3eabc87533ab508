package main

import (
	"bufio"
	"bytes"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/record"
)

// csvEncoder writes RFC 4180 with a header. Unlike encoding/csv it keeps null,
// an empty cell, apart from empty text, which is quoted.
type csvEncoder struct {
	out     *bufio.Writer
	options record.Options
	exact   bool
	guarded int64
	line    []byte
	scratch []byte
}

func newCSVEncoder(out *bufio.Writer, schema *arrow.Schema, rawTime, exact bool) (encoder, error) {
	e := &csvEncoder{out: out, options: record.Options{RawTime: rawTime}, exact: exact}
	for _, f := range schema.Fields() {
		start := len(e.line)
		e.line = append(e.line, f.Name...)
		e.endCell(start, false)
	}
	return e, e.endLine()
}

func (e *csvEncoder) write(batch arrow.RecordBatch) error {
	for row := range int(batch.NumRows()) {
		for _, values := range batch.Columns() {
			start, null := len(e.line), false
			e.line, null = record.AppendText(e.line, values, row, e.options)
			e.endCell(start, null)
		}
		if err := e.endLine(); err != nil {
			return err
		}
	}
	return nil
}

// endCell guards and quotes the text that stands in the line from start on.
func (e *csvEncoder) endCell(start int, null bool) {
	if !e.exact && isFormula(e.line[start:]) {
		e.line = slices.Insert(e.line, start, '\'')
		e.guarded++
	}
	if cell := e.line[start:]; !null && needsQuotes(cell) {
		e.scratch = append(e.scratch[:0], cell...)
		e.line = append(e.line[:start], '"')
		for piece := range bytes.SplitAfterSeq(e.scratch, []byte{'"'}) {
			e.line = append(append(e.line, piece...), '"') // doubles a quote, and at last closes the cell
		}
	}
	e.line = append(e.line, ',')
}

func (e *csvEncoder) endLine() error {
	if e.line = bytes.TrimSuffix(e.line, []byte{','}); len(e.line) == 0 {
		e.line = append(e.line, `""`...) // readers skip a blank line, which would lose the row
	}
	_, err := e.out.Write(append(e.line, '\n'))
	e.line = e.line[:0]
	return err
}

func (e *csvEncoder) close() error {
	if e.guarded > 0 {
		notef("Put a ' before %s that a spreadsheet would run as a formula; --exact-csv leaves them as they are.", count(e.guarded, "cell"))
	}
	return nil
}

// isFormula reports whether a spreadsheet would compute the cell. A signed number is only a number.
func isFormula(cell []byte) bool {
	for len(cell) > 0 && cell[0] == ' ' {
		cell = cell[1:]
	}
	if len(cell) == 0 || strings.IndexByte("=+-@\t\r", cell[0]) < 0 {
		return false
	}
	var digits [32]byte
	_, isNumber := scalar.ParseNumber(cell, digits[:0])
	return !isNumber
}

// separators holds semicolons and tabs too, since spreadsheets in many countries split at those.
var separators = [256]bool{',': true, '"': true, '\n': true, '\r': true, ';': true, '\t': true}

func needsQuotes(cell []byte) bool {
	for _, c := range cell {
		if separators[c] {
			return true
		}
	}
	return len(cell) == 0 || cell[0] == ' ' || cell[len(cell)-1] == ' '
}
