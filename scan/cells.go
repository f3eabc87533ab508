package scan

import (
	"github.com/flightd/flightd/cell"
	"github.com/flightd/flightd/internal/scalar"
	"github.com/flightd/flightd/internal/shred"
	"github.com/flightd/flightd/spread"
)

// cellReading is what all of a column's cells say about how each is read.
type cellReading struct {
	traits cell.Traits
	text   bool // whether the column is served as it was typed
}

// cellColumn is stored text cells, and each way of reading them once it has been asked for.
type cellColumn struct {
	cellReading
	stored, asText, parsed *spread.Node
}

// settleCells replaces each node of cells by its values, as the column is served.
func (f *frame) settleCells() {
	f.cells = map[*spread.Node]*cellColumn{}
	for id := range f.root.Children {
		at := &f.root.Children[id]
		if *at != nil && (*at).Elem != nil {
			at = &(*at).Elem
		}
		if n := *at; n != nil && n.Cells != nil {
			c := &cellColumn{cellReading: f.plan.cells[string(f.root.Keys.Entry(id))], stored: n}
			*at = c.read(c.text)
			f.cells[*at] = c
		}
	}
}

// readAs returns v with any cells read as text, or else for what they spell.
func (f *frame) readAs(v vector, text bool) vector {
	if c := f.cells[v.node]; c != nil {
		return v.in(c.read(text))
	}
	return v
}

func (c *cellColumn) read(text bool) *spread.Node {
	n := c.stored
	switch {
	case text && c.asText == nil && n.Kinds&^(spread.String.Set()|spread.Null.Set()) != 0:
		c.asText = spelled(n)
	case !text && c.parsed == nil && n.Kinds.Has(spread.String):
		c.parsed = parsed(n, c.traits)
	}
	if text && c.asText != nil {
		return c.asText
	}
	if !text && c.parsed != nil {
		return c.parsed
	}
	return n
}

// spelled returns the cells as the strings that were typed.
func spelled(cells *spread.Node) *spread.Node {
	n := new(spread.Node)
	t := &n.Strings
	for i := range cells.Len {
		switch kind, at := cells.Locate(i); kind {
		case spread.Null:
			n.Mark(spread.Null)
			continue
		case spread.Int:
			t.Data = scalar.AppendDecimal(t.Data, cells.Ints[at], 0)
		case spread.Decimal:
			t.Data = scalar.AppendDecimal(t.Data, cells.Mantissas[at], cells.Scales[at])
		default:
			t.Data = append(t.Data, cells.Text(kind).At(at)...)
		}
		t.End()
		n.Mark(spread.String)
	}
	return n
}

// parsed returns the cells as the JSON values that they spell. Dates become ISO 8601 strings.
func parsed(cells *spread.Node, traits cell.Traits) *spread.Node {
	// Each distinct string is read once.
	entries, values := &cells.Strings, shred.New()
	var text []byte
	for i := range entries.Entries() {
		var class cell.Class
		switch text, class = cells.Cells.Read(text[:0], entries.Entry(i), traits); class {
		case cell.Empty:
			values.Root().Mark(spread.Null)
			continue
		case cell.Bool, cell.Number:
			if _, err := values.Value(text, 0); err == nil {
				continue
			}
		}
		values.Root().Strings.Append(text)
		values.Root().Mark(spread.String)
	}
	read := values.Root()
	if read.Kinds == spread.String.Set() {
		n := *cells
		n.Strings.Offsets, n.Strings.Data = read.Strings.Offsets, read.Strings.Data
		return &n
	}
	n := new(spread.Node)
	for i := range cells.Len {
		switch kind, at := cells.Locate(i); {
		case kind != spread.String:
			n.Append(cells, i, i+1)
		case entries.Codes != nil:
			n.Append(read, int(entries.Codes[at]), int(entries.Codes[at])+1)
		default:
			n.Append(read, at, at+1)
		}
	}
	return n
}
