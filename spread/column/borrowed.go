package column

import "github.com/flightd/flightd/internal/kernel"

// Loan says which entries of a column are also entries of another, its lender.
type Loan struct {
	sources []int64 // by entry: 0 if it is the column's own, or else 1 + the step from the last one borrowed
	own     Text
}

// Borrow finds the entries of t that a lender has.
func Borrow(t *Text, lender *Table) *Loan {
	loan, last := &Loan{sources: make([]int64, t.Entries())}, int32(-1)
	for i := range loan.sources {
		entry, at := t.Entry(i), last+1
		if int(at) >= lender.Entries() || string(entry) != string(lender.Entry(int(at))) {
			at = lender.Find(entry)
		}
		if at < 0 {
			loan.own.Append(entry)
		} else {
			loan.sources[i], last = 1+int64(zigzag(int64(at-last-1))), at
		}
	}
	return loan
}

func (e *Encoder) borrowed(loan *Loan) {
	e.Used |= 1 << borrowed
	encodeInts(e, loan.sources, 1<<runs)
	e.Out = AppendInt(e.Out, loan.own.Entries())
	e.textPages(&loan.own)
}

// borrowed returns the entries of the encoded lender and then the column's own, with codes that pick
// from both. The codes given pick from the column's entries, of which there are count.
func (d *Decoder) borrowed(c *Cursor, codes []int32, count int, encodedLender []byte) Text {
	lender := textPages{Cursor: &Cursor{Rest: encodedLender}}
	lender.Byte()
	lender.entries = lender.Int(d.Allowance)
	lender.Bytes() // its codes
	lender.size = lender.Int(d.Allowance)

	places := DecodeInts[int32](d, c, count, Extend(nil, 0, count))
	own := textPages{c, c.Int(count), c.Int(d.Allowance)}
	lent, owned := int32(-1), int32(lender.entries)
	for i, source := range places {
		if source == 0 {
			places[i] = owned
			owned++
		} else {
			lent += 1 + int32(unzigzag(uint64(uint32(source-1))))
			places[i] = lent
		}
	}
	if !c.Require(kernel.Below(places, lender.entries+own.entries)) {
		return Text{}
	}
	if codes == nil {
		codes = places
	} else {
		for i, code := range codes {
			codes[i] = places[code]
		}
	}
	t := d.entries(codes, lender, own)
	c.Require(lender.End() == nil)
	return t
}
