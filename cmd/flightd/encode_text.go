package main

import (
	"bufio"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/mattn/go-runewidth"

	"github.com/flightd/flightd/record"
)

// encoder writes batches of one schema in one of cat's formats.
type encoder interface {
	write(arrow.RecordBatch) error
	close() error
}

// linesEncoder writes the result of a request for lines. The scan has printed
// those on all cores, and they lie end to end in one buffer.
type linesEncoder struct{ out *bufio.Writer }

func (e linesEncoder) write(batch arrow.RecordBatch) error {
	if _, err := e.out.Write(batch.Column(0).(*array.String).ValueBytes()); err != nil {
		return err
	}
	return e.out.Flush() // an empty buffer lets the next batch pass uncopied
}

func (linesEncoder) close() error { return nil }

type tableEncoder struct {
	table    *table
	options  record.Options
	maxWidth int
}

func newTableEncoder(out *bufio.Writer, schema *arrow.Schema, rawTime bool, maxWidth int) encoder {
	columns := make([]column, schema.NumFields())
	for i, f := range schema.Fields() {
		id := f.Type.ID()
		columns[i] = column{title: f.Name, numeric: arrow.IsInteger(id) || arrow.IsFloating(id) || arrow.IsDecimal(id)}
	}
	return tableEncoder{newTable(out, columns...), record.Options{RawTime: rawTime}, maxWidth}
}

func (e tableEncoder) write(batch arrow.RecordBatch) error {
	var text []byte
	for row := range int(batch.NumRows()) {
		cells := make([]string, batch.NumCols())
		for i, values := range batch.Columns() {
			var null bool
			if text, null = record.AppendText(text[:0], values, row, e.options); null {
				text = append(text, "null"...)
			}
			if cells[i] = printable(string(text)); e.maxWidth > 0 && len(cells[i]) > e.maxWidth && !e.table.columns[i].numeric {
				cells[i] = runewidth.Truncate(cells[i], e.maxWidth, "…")
			}
		}
		e.table.add(cells...)
	}
	return e.table.out.Flush()
}

func (e tableEncoder) close() error { return e.table.flush() }
