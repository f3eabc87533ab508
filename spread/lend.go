package spread

import (
	"encoding/binary"

	"github.com/zeebo/xxh3"

	"github.com/flightd/flightd/spread/column"
)

// Rows often say the same thing twice: a link under two lists, a name in two
// vocabularies. A column may therefore borrow entries from one earlier column.

const (
	minLent      = 8 // bytes of an entry worth looking for
	lendSampling = 8
	// A reader of the borrower fetches all of the lender, which may be this many times what it lends.
	maxLenderRatio = 5
)

// lender is a column of strings that later ones may borrow from.
type lender struct {
	entries column.Table
	stored  Column
}

// lenders finds lenders, by a sample of their entries.
type lenders map[uint64]*lender

// sampleEntries calls visit with the hash and size of some entries. Equal entries are picked alike in any column.
func sampleEntries(t *column.Text, visit func(hash uint64, size int)) {
	for i := range t.Entries() {
		entry := t.Entry(i)
		if len(entry) < minLent {
			continue
		}
		ends := binary.LittleEndian.Uint64(entry[len(entry)-8:]) + binary.LittleEndian.Uint64(entry[(len(entry)-8)/2:])
		if ends*0x9e3779b97f4a7c15 < 1<<64/lendSampling {
			visit(xxh3.Hash(entry), len(entry))
		}
	}
}

// find returns the lender that has the most of t, if that is a good part of both.
func (l lenders) find(t *column.Text) *lender {
	var best *lender
	lent := map[*lender]int{}
	sampleEntries(t, func(hash uint64, size int) {
		if from := l[hash]; from != nil {
			if lent[from] += size * lendSampling; lent[from] > lent[best] {
				best = from
			}
		}
	})
	if best == nil || 8*lent[best] < t.Size() || maxLenderRatio*lent[best] < best.entries.Size() {
		return nil
	}
	return best
}

// add offers the entries of a column that borrows none.
func (l lenders) add(t *column.Text, stored Column) {
	from := &lender{column.Table{Text: column.Text{Offsets: t.Offsets, Data: t.Data}}, stored}
	sampleEntries(t, func(hash uint64, _ int) { l[hash] = from })
}
