package ingest

import (
	"math"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// appendCells appends to n count cells of the tile, a stride apart from the first.
//
// A cell that is a number in its shortest spelling is stored as that number, which
// stands for the same text and is much cheaper to encode.
func (t *table) appendCells(n *spread.Node, first, stride, count int) {
	t.tags = column.Room(t.tags[:0], count)[:count]
	var kinds spread.KindSet
	for i := 0; i < count; {
		cell := first + i*stride
		if !t.smallInts || t.small[cell] == kernel.OtherCell {
			end := t.bounds[cell+1]
			t.tags[i] = t.appendCell(n, t.text[min(t.bounds[cell]+1, end):end])
			kinds |= t.tags[i].Set()
			i++
			continue
		}
		if t.small[cell] == kernel.EmptyCell && len(n.Ints) == 0 { // a column of text needs no room for integers
			t.tags[i], kinds = spread.Null, kinds|spread.Null.Set()
			i++
			continue
		}
		n.Ints = column.Room(n.Ints, count-i)
		cells, ints := kernel.TakeColumn(n.Ints[len(n.Ints):][:count-i], arena.Bytes(t.tags[i:]), t.small[cell:], stride, byte(spread.Int))
		if n.Ints, i = n.Ints[:len(n.Ints)+ints], i+cells; ints > 0 {
			kinds |= spread.Int.Set()
		}
		if ints < cells {
			kinds |= spread.Null.Set()
		}
	}
	n.MarkEach(t.tags, kinds)
}

// readSmallInts reads the tile's short integers in one sweep, along its rows.
func (t *table) readSmallInts() {
	if t.smallInts {
		t.small = column.Room(t.small[:0], len(t.bounds))[:len(t.bounds)]
		kernel.SmallInts(t.small, t.text, t.bounds)
	}
}

// appendCell appends any cell to the column of its kind, which it returns.
func (t *table) appendCell(n *spread.Node, text []byte) spread.Kind {
	quoted := false
	if len(text) > 0 && (text[0] == t.quote || t.trim || t.escape != 0) {
		text, quoted = t.content(text, &t.scratch)
	}
	if len(text) == 0 && !quoted && t.dialect != nil {
		return spread.Null
	}
	for _, word := range t.nullWords {
		if string(text) == word {
			return spread.Null
		}
	}
	if t.dialect != nil {
		switch digits, scale, ok := parseShortest(text); {
		case ok && scale == 0:
			n.Ints = append(column.Room(n.Ints, 1), digits)
			return spread.Int
		case ok && t.dialect.Decimal != ",":
			n.Mantissas, n.Scales = append(column.Room(n.Mantissas, 1), digits), append(n.Scales, scale)
			return spread.Decimal
		}
	}
	n.Strings.Append(text)
	return spread.String
}

// parseShortest parses a number that printing would spell the same: it fits an int64, with
// no leading zero, no negative zero, and digits on both sides of any point.
func parseShortest(text []byte) (digits int64, scale uint8, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	if len(text) == 0 || len(text) > spread.MaxScale || text[0] == '0' && len(text) > 1 && text[1] != '.' {
		return 0, 0, false
	}
	for i, c := range text {
		if c-'0' <= 9 && digits < math.MaxInt64/10 {
			digits = digits*10 + int64(c-'0')
		} else if c == '.' && scale == 0 && i > 0 && i < len(text)-1 {
			scale = uint8(len(text) - 1 - i)
		} else {
			return 0, 0, false
		}
	}
	ok = digits > 0 || !negative
	if negative {
		digits = -digits
	}
	return digits, scale, ok
}
