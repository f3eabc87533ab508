package ingest

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// appendCells appends count cells to n. Cell i lies between bounds[i*stride] and the bound after it.
//
// A cell that is a number in its shortest spelling is stored as that number, which
// stands for the same text and is much cheaper to encode.
func (t *table) appendCells(n *spread.Node, bounds []int32, stride, count int) {
	tags := column.Room(t.tags[:0], count)[:count]
	var kinds spread.KindSet
	for i := 0; i < count; {
		end := bounds[i*stride+1]
		text := t.text[min(bounds[i*stride]+1, end):end]
		if len(text) == 0 && t.dialect != nil {
			tags[i], kinds = spread.Null, kinds|spread.Null.Set()
			i++
			continue
		}
		if t.smallInts && len(text) <= 4 && text[0]-'0' <= 9 {
			n.Ints = column.Room(n.Ints, count-i)
			done := parseSmallInts(n.Ints[len(n.Ints):][:count-i], t.text, bounds[i*stride:], stride)
			n.Ints = n.Ints[:len(n.Ints)+done]
			if done == count {
				n.MarkMany(spread.Int, count)
				return
			}
			for run := tags[i : i+done]; len(run) > 0; run = run[1:] {
				run[0] = spread.Int
			}
			if i += done; done > 0 {
				kinds |= spread.Int.Set()
				continue
			}
		}
		tags[i] = t.appendCell(n, text)
		kinds |= tags[i].Set()
		i++
	}
	n.MarkEach(tags, kinds)
	t.tags = tags
}

// byDigits has, for one to four digits, the factor that moves them to the
// top of a word, and the least integer that needs them all.
var byDigits = [4]struct{ shift, least uint32 }{{1 << 24, 0}, {1 << 16, 10}, {1 << 8, 100}, {1, 1000}}

// parseSmallInts fills ints from cells of one to four digits, up to the first cell that is
// anything else, and returns how many it did. No branch depends on a number's length.
// It loads words unchecked, which the padding after text allows.
func parseSmallInts(ints []int64, text []byte, bounds []int32, stride int) int {
	base, pair := unsafe.Pointer(unsafe.SliceData(text)), unsafe.Pointer(unsafe.SliceData(bounds))
	_ = bounds[(len(ints)-1)*stride+1]
	for i := range ints {
		cell := (*[2]int32)(unsafe.Add(pair, 4*i*stride))
		last := uint32(cell[1] - cell[0] - 2)
		if last > 3 {
			return i
		}
		word := binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(base, int(cell[0])+1))[:])
		digits := (word ^ 0x30303030) * byDigits[last].shift
		v := (digits * (10<<8 + 1) >> 8 & 0x00ff00ff) * (100<<16 + 1) >> 16
		if (digits+0x76767676|digits)&0x80808080 != 0 || v < byDigits[last].least {
			return i
		}
		ints[i] = int64(v)
	}
	return len(ints)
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
