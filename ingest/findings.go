package ingest

import (
	"bytes"
	"cmp"
	"fmt"

	"github.com/flightd/flightd/cell"
	"github.com/flightd/flightd/spread"
)

// findings are what workers noticed that only the whole load can judge.
type findings struct {
	wrapped   string // the path of an array of objects in a row that stood alone
	blankRows int64  // of nothing but delimiters
	totals    string // the place of a last row that looks like a sum of the others

	columns []*cellColumn
	byName  map[string]*cellColumn
}

// cellColumn is what is known of a column of cells.
type cellColumn struct {
	name           string
	traits         cell.Traits
	numbers, words int64
	word           string // the first cell that spoils the numbers, such as n/a
}

// addCells takes in a spread of delimited text, and its summary.
func (f *findings) addCells(root *spread.Node, s *spread.Summary) {
	for id, n := range root.Children {
		name := string(root.Keys.Entry(id))
		summary := s.Field(name)
		if summary == nil {
			continue
		}
		c := cellColumn{name: name, traits: summary.Cells, numbers: int64(len(n.Ints) + len(n.Mantissas)), words: int64(n.Strings.Len())}
		if summary.Elem != nil {
			c.traits = summary.Elem.Cells
		}
		for i := 0; c.numbers > 0 && c.traits.Final() && c.word == "" && i < n.Strings.Len(); i++ {
			if text := n.Strings.At(i); n.Cells.Traits(text).Final() && len(bytes.Trim(text, "0123456789")) > 0 {
				c.word = fmt.Sprintf("%.40q", text)
			}
		}
		f.addColumn(c)
	}
}

func (f *findings) addColumn(c cellColumn) {
	sum := f.byName[c.name]
	if sum == nil {
		if f.byName == nil {
			f.byName = map[string]*cellColumn{}
		}
		sum = &cellColumn{name: c.name}
		f.columns, f.byName[c.name] = append(f.columns, sum), sum
	}
	sum.traits, sum.word = sum.traits|c.traits, cmp.Or(sum.word, c.word)
	sum.numbers, sum.words = sum.numbers+c.numbers, sum.words+c.words
}

// doubt says why the column is text where the user may expect a type, or nothing.
func (c *cellColumn) doubt() string {
	if c.word != "" && c.numbers > 2*c.words {
		return fmt.Sprintf("among its numbers it has cells like %s: load with --null for a cell that is no value, "+
			"or read with --type and --on-mismatch null", c.word)
	}
	return c.traits.Doubt()
}

func (f *findings) merge(other *findings) {
	f.blankRows += other.blankRows
	f.wrapped, f.totals = cmp.Or(f.wrapped, other.wrapped), cmp.Or(f.totals, other.totals)
	for _, c := range other.columns {
		f.addColumn(*c)
	}
}

func (f *findings) notes(rows int64) (notes []string) {
	if rows == 1 && f.wrapped != "" {
		notes = append(notes, "the whole input is one row: to make a row of each element of its array, load with --rows-at "+f.wrapped)
	}
	if f.blankRows > 0 {
		notes = append(notes, "left out "+count(f.blankRows, "blank row")+" of nothing but delimiters: --keep-blank loads such rows, as nulls")
	}
	if f.totals != "" {
		notes = append(notes, f.totals+" looks like a row of totals, and was loaded like any other: remove it, or give --comment Total")
	}
	for _, c := range f.columns {
		if doubt := c.doubt(); doubt != "" && len(notes) < maxNotes {
			notes = append(notes, fmt.Sprintf("column %q stays text because %s", c.name, doubt))
		}
	}
	return notes
}
