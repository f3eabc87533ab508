package column

import (
	"slices"
	"sort"

	"github.com/flightd/flightd/internal/arena"
)

const (
	dictionaryTrial = 1024 // values seen before giving up on a dictionary
	longString      = 48   // from this mean length on, hashing is cheap beside compressing
)

// Dictionary returns t with each distinct value stored once, in the given memory, or t itself if that would save little.
func (e *Encoder) Dictionary(t *Text, memory *arena.Arena) *Text {
	count := t.Entries()
	if t.Codes != nil || count < 2 {
		return t
	}
	e.entries.Reset()
	codes := arena.Make[int32](memory, count)
	var previous []byte
	var code int32
	for i := range codes {
		if value := t.Entry(i); i == 0 || string(value) != string(previous) {
			code, previous = e.entries.Intern(value), value
		}
		codes[i] = code
		if i == dictionaryTrial && e.entries.Entries() > i-i/32 && t.Size() < longString*count {
			return t
		}
	}
	if e.entries.Size() >= t.Size()-t.Size()/32 {
		return t
	}
	return &Text{Offsets: arena.Clone(memory, e.entries.Offsets), Data: arena.Clone(memory, e.entries.Data), Codes: codes}
}

// EncodeText appends a column of byte strings. loan may be nil.
func EncodeText(e *Encoder, t *Text, loan *Loan) {
	if t.Codes == nil {
		e.begin(plain)
	} else {
		e.begin(dictionary)
	}
	e.Out = AppendInt(e.Out, t.Entries())
	if e.sized(func() { EncodeCodes(e, t.Codes) }); loan != nil {
		e.borrowed(loan)
	} else {
		e.textPages(t)
	}
}

// textPages appends the entries of t, in pages that end by count or by bytes.
func (e *Encoder) textPages(t *Text) {
	e.Out = AppendInt(e.Out, t.Size())
	for lo := 0; lo < t.Entries(); {
		ends := t.Offsets[lo+1 : min(lo+pageValues, t.Entries())+1]
		count := max(1, sort.Search(len(ends), func(i int) bool { return ends[i]-t.Offsets[lo] > pageBytes }))
		page := t.slice(lo, lo+count)
		e.Out = AppendInt(AppendInt(e.Out, count), page.Size())
		e.sized(func() {
			if !e.template(&page) && !e.prefixed(&page) {
				e.plainText(&page)
			}
		})
		lo += count
	}
}

func (e *Encoder) plainText(t *Text) {
	e.begin(plain)
	e.lengths(t.Offsets)
	e.Stream(t.Data[t.Offsets[0]:t.Offsets[t.Entries()]])
}

// DecodeText returns the values in spans of a column of count byte strings. Entries that
// none of them uses may be left empty. lender is the column that it borrows from, or nil.
func DecodeText(d *Decoder, c *Cursor, count int, spans []Span, lender []byte) Text {
	var t Text
	encoding, entries, codes := Encoding(c.Byte()), c.Int(d.Allowance), Cursor{Rest: c.Bytes()}
	whole := Total(spans) == count
	switch {
	case encoding == dictionary:
		t.Codes = DecodeInts[int32](d, &codes, count, spans)
		c.Require(codes.End() == nil && Below(t.Codes, entries))
	case c.Require(encoding == plain && entries == count) && !whole:
		t.Codes = lend[int32](d, c, Total(spans))[:0]
		for _, s := range spans {
			for i := s.Lo; i < s.Hi && c.Err == nil; i++ {
				t.Codes = append(t.Codes, int32(i))
			}
		}
	}
	switch {
	case lender != nil:
		d.borrowed(c, &t, entries, lender)
	case whole:
		d.entries(c, &t, entries, nil)
	default:
		d.entries(c, &t, entries, t.Codes)
	}
	return t
}

// Slack is how many bytes follow the entries of decoded text, so that short strings can be copied a word at a time.
const Slack = 32

// entries decodes the count entries of t; or if used is not nil, the pages that hold those.
func (d *Decoder) entries(c *Cursor, t *Text, count int, used []int32) {
	size := c.Int(d.Allowance)
	if t.Offsets, t.Data = lend[int32](d, c, count+1), lend[byte](d, c, size+Slack); c.Err != nil {
		return
	}
	t.Offsets[0] = 0
	for lo := 0; lo < t.Entries() && c.Err == nil; {
		start := int(t.Offsets[lo])
		count, size := c.Int(min(pageValues, t.Entries()-lo)), c.Int(len(t.Data)-Slack-start)
		body, page := Cursor{Rest: c.Bytes()}, t.slice(lo, lo+count)
		if !c.Require(count > 0) {
			return
		}
		if used == nil || slices.ContainsFunc(used, func(code int32) bool { return uint(int(code)-lo) < uint(count) }) {
			d.PagesRead++
			d.textPage(&body, &page, size)
			c.Require(body.End() == nil)
		} else {
			d.PagesSkipped++
			Fill(page.Offsets[1:], int32(start))
		}
		lo += count
	}
}

// textPage fills the entries of t, of size bytes in all, given its first offset.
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

// Below reports whether all values are at least 0 and less than limit.
func Below[T Integer](values []T, limit int) bool {
	var highest uint64
	for _, v := range values {
		highest = max(highest, uint64(v))
	}
	return len(values) == 0 || highest < uint64(limit)
}
