package column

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

// borrowed fills the entries of t from its own and those of the encoded lender.
func (d *Decoder) borrowed(c *Cursor, t *Text, entries int, encodedLender []byte) {
	l := Cursor{Rest: encodedLender}
	var lender, own Text
	l.Byte()
	lent := l.Int(d.Allowance)
	l.Bytes() // its codes
	d.entries(&l, &lender, lent, nil)
	sources := DecodeInts[int64](d, c, entries, Extend(nil, 0, entries))
	d.entries(c, &own, c.Int(entries), nil)
	if t.Offsets = lend[int32](d, c, entries+1); !c.Require(l.End() == nil) {
		return
	}
	// Each source becomes an index: into the lender, or if negative, into the column's own.
	last, owned, size := int64(-1), int64(0), 0
	for i, source := range sources {
		from, at := &own, owned
		if sources[i] = ^owned; source == 0 {
			owned++
		} else {
			last += 1 + unzigzag(uint64(source-1))
			from, at, sources[i] = &lender, last, last
		}
		if !c.Require(uint64(at) < uint64(from.Entries())) {
			return
		}
		size += len(from.Entry(int(at)))
	}
	if t.Data = lend[byte](d, c, size+Slack); c.Err != nil {
		return
	}
	t.Offsets[0], size = 0, 0
	for i, source := range sources {
		if source < 0 {
			size += copy(t.Data[size:], own.Entry(int(^source)))
		} else {
			size += copy(t.Data[size:], lender.Entry(int(source)))
		}
		t.Offsets[i+1] = int32(size)
	}
}
