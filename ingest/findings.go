package ingest

import (
	"fmt"

	"github.com/flightd/flightd/cell"
	"github.com/flightd/flightd/spread"
)

// findings are what workers noticed that only the whole load can judge.
type findings struct {
	wrapped   string // the path of an array of objects in a row that stood alone
	blankRows int64  // of nothing but delimiters
	totals    string // the place of a last row that looks like a sum of the others

	columns []string
	traits  map[string]cell.Traits
}

func (f *findings) addCells(s *spread.Summary) {
	for _, field := range s.Fields {
		if f.addColumn(field.Key, field.Cells); field.Elem != nil {
			f.addColumn(field.Key, field.Elem.Cells)
		}
	}
}

func (f *findings) addColumn(name string, traits cell.Traits) {
	if f.traits == nil {
		f.traits = map[string]cell.Traits{}
	}
	if _, seen := f.traits[name]; !seen {
		f.columns = append(f.columns, name)
	}
	f.traits[name] |= traits
}

func (f *findings) merge(other *findings) {
	f.blankRows += other.blankRows
	if other.wrapped != "" {
		f.wrapped = other.wrapped
	}
	if other.totals != "" {
		f.totals = other.totals
	}
	for _, name := range other.columns {
		f.addColumn(name, other.traits[name])
	}
}

func (f *findings) notes(rows int64) (notes []string) {
	if rows == 1 && f.wrapped != "" {
		notes = append(notes, "the whole input is one row: to make a row of each element of its array, load with --rows-at "+f.wrapped)
	}
	if f.blankRows > 0 {
		notes = append(notes, "left out "+count(f.blankRows, "blank row")+" of nothing but delimiters")
	}
	if f.totals != "" {
		notes = append(notes, f.totals+" looks like a row of totals, and was loaded like any other: remove it, or give --comment Total")
	}
	for _, name := range f.columns {
		if doubt := f.traits[name].Doubt(); doubt != "" && len(notes) < maxNotes {
			notes = append(notes, fmt.Sprintf("column %q stays text because %s", name, doubt))
		}
	}
	return notes
}
