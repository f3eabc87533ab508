package scan

import (
	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/flightd/flightd/record"
)

var lineTarget = newTarget(linesSchema.Field(0), false, nil)

// lines builds a column of JSON lines, from what appendEntries appends for each row.
func (b *builder) lines(count int, appendEntries func(dst []byte, row int) []byte) arrow.ArrayData {
	offsets, data := b.appendEach(count, func(dst []byte, row int) []byte {
		return append(enclose(appendEntries(dst, row), len(dst)), '\n')
	})
	return b.layOut(lineTarget, validity{}, offsets, data)
}

// storedLines prints the outputs of some rows as they were loaded.
func (b *builder) storedLines(rows rows) arrow.ArrayData {
	type part struct {
		vector
		label   []byte // nil if lifted
		printer *printer
	}
	parts := make([]part, len(b.plan.outputs))
	for i, o := range b.plan.outputs {
		p := &parts[i]
		if p.vector = b.follow(rows.vectors[o.from], o.hops); o.lift {
			p.vector = b.objects(p.vector)
			if o.hidden != nil {
				p.vector = b.without(p.vector, o.hidden)
			}
		} else {
			p.label = appendLabel(nil, o.name)
		}
		if p.node != nil {
			p.printer = b.printer(p.node)
		}
	}
	return b.lines(rows.count(), func(dst []byte, row int) []byte {
		for i := range parts {
			p := &parts[i]
			switch dst = append(dst, p.label...); {
			case p.node == nil || p.at[row] == missing:
				if p.label != nil {
					dst = append(dst, "null"...)
				}
			case p.label == nil:
				dst = p.printer.appendEntries(dst, int(p.at[row]))
			default:
				dst = p.printer.appendJSON(dst, int(p.at[row]))
			}
		}
		return dst
	})
}

// typedLines prints rows that have been built in the requested types.
func (b *builder) typedLines(count int, columns []arrow.ArrayData) arrow.ArrayData {
	if b.err != nil {
		return nil
	}
	arrays, labels := make([]arrow.Array, len(columns)), make([][]byte, len(columns))
	for i, data := range columns {
		arrays[i], labels[i] = array.MakeFromData(data), appendLabel(nil, b.plan.schema.Field(i).Name)
		b.made = append(b.made, arrays[i])
	}
	options := record.Options{RawTime: b.plan.rawTime}
	return b.lines(count, func(dst []byte, row int) []byte {
		for i, values := range arrays {
			dst = record.AppendJSON(append(dst, labels[i]...), values, row, options)
		}
		return dst
	})
}
