package column

import (
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
)

// DecodeText returns the values in spans of a column of count byte strings. Entries that none of
// them uses may be left empty, and [kernel.Slack] bytes follow the last. lender is the column
// that it borrows from, or nil.
func DecodeText(d *Decoder, c *Cursor, count int, spans []Span, lender []byte) Text {
	var codes []int32
	encoding, entries, coded := Encoding(c.Byte()), c.Int(d.Allowance), Cursor{Rest: c.Bytes()}
	switch {
	case encoding == dictionary:
		codes = DecodeInts[int32](d, &coded, count, spans)
		c.Require(coded.End() == nil && kernel.Below(codes, entries))
	case c.Require(encoding == plain && entries == count) && Total(spans) < count:
		codes = lend[int32](d, c, Total(spans))[:0]
		for _, s := range spans {
			for i := s.Lo; i < s.Hi && c.Err == nil; i++ {
				codes = append(codes, int32(i))
			}
		}
	}
	if lender != nil {
		return d.borrowed(c, codes, entries, lender)
	}
	return d.entries(codes, textPages{c, entries, c.Int(d.Allowance)})
}

// textPages is the encoded entries of a column, not yet read.
type textPages struct {
	*Cursor
	entries, size int
}

// entries returns the entries of some columns, end to end, or at least those that the codes pick.
func (d *Decoder) entries(codes []int32, columns ...textPages) Text {
	c, entries, size := columns[0].Cursor, 0, 0
	for _, column := range columns {
		entries, size = entries+column.entries, size+column.size
	}
	t := Text{lend[int32](d, c, entries+1), lend[byte](d, c, size+kernel.Slack), codes}
	if c.Err != nil {
		return Text{}
	}
	t.Offsets[0] = 0
	wanted, lo := d.usedEntries(codes, entries), 0
	for _, column := range columns {
		for end := lo + column.entries; lo < end; {
			count, size := column.Int(min(pageValues, end-lo)), column.Int(len(t.Data)-kernel.Slack-int(t.Offsets[lo]))
			body, page := Cursor{Rest: column.Bytes()}, t.slice(lo, lo+count)
			if wanted = d.clip(wanted, lo, lo+count); len(d.pieces) == 0 {
				kernel.Fill(page.Offsets, page.Offsets[0])
			} else {
				d.textPage(&body, &page, size)
				column.Require(body.End() == nil)
			}
			if lo += count; !c.Require(column.Require(count > 0)) {
				return Text{}
			}
		}
	}
	return t
}

// usedEntries returns spans that cover the entries that some codes pick. Nil codes pick all.
func (d *Decoder) usedEntries(codes []int32, entries int) []Span {
	const gap = 16 // fewer entries than this cost less to decode than to skip
	if codes == nil || gap*len(codes) > 2*entries {
		return Extend(nil, 0, entries)
	}
	used := arena.Make[byte](d.Memory, entries/gap+1)
	clear(used)
	for _, code := range codes {
		used[code/gap] = 1
	}
	var spans []Span
	for i := range used {
		if used[i] != 0 {
			spans = Extend(spans, gap*i, min(gap*i+gap, entries))
		}
	}
	return spans
}

// textPage fills those entries of t that are in d.pieces, given its first offset. All of them take size bytes.
func (d *Decoder) textPage(c *Cursor, t *Text, size int) {
	switch Encoding(c.Byte()) {
	case plain:
		d.plainText(c, t, size)
	case prefixed:
		d.prefixed(c, t, size)
	case template:
		d.template(c, t, size)
	default:
		c.Require(false)
	}
}

func (d *Decoder) plainText(c *Cursor, t *Text, size int) {
	d.offsets(c, t.Offsets, size)
	d.Stream(c, t.Data[t.Offsets[0]:][:size])
}

// offsets fills all but the first of offsets from lengths that must add up to size.
func (d *Decoder) offsets(c *Cursor, offsets []int32, size int) {
	lengths := d.next(c, len(offsets)-1)
	c.Require(Accumulate(offsets, lengths) == int64(size))
	d.giveBack(lengths)
}

// Accumulate fills all but the first of offsets from lengths. It returns their sum, or -1 if one is out of range.
func Accumulate[T Integer](offsets []int32, lengths []T) int64 {
	var sum, all int64
	first, offsets := int64(offsets[0]), offsets[1:][:len(lengths)]
	for i, length := range lengths {
		sum += int64(length)
		all |= int64(length)
		offsets[i] = int32(first + sum)
	}
	if all>>31 != 0 {
		return -1
	}
	return sum
}
