package spread

import (
	"bytes"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/spread/column"
)

// Merger makes few spreads of many, and keeps the order of their rows. It copies
// columns, so no value is printed, parsed or converted. The zero value is ready.
type Merger struct {
	encoder Encoder
	alone   *Sealed // the only spread waiting, which is decoded only if another joins it
	rows    *Node   // or else, the rows waiting
	origin  Origin
	weight  int64
}

// Add takes the rows of s that are in keep, or all if keep is nil.
// It returns the spreads that are finished. A full one is passed on as it is.
func (m *Merger) Add(s *Sealed, keep []Span) ([]*Sealed, error) {
	whole := keep == nil || int64(column.Total(keep)) == s.Entry.Rows
	switch {
	case whole && s.Entry.Full():
		return append(m.Flush(), s), nil
	case whole && m.alone == nil && m.rows == nil:
		m.alone = s
		return nil, nil
	case !whole && len(keep) == 0:
		return nil, nil
	}
	if first := m.alone; first != nil {
		m.alone = nil
		if _, err := m.copy(first, nil); err != nil {
			return nil, err
		}
	}
	done, err := m.copy(s, keep)
	if m.weight >= FullWeight {
		done = append(done, m.Flush()...)
	}
	return done, err
}

// Flush returns the spread of the rows that are waiting, if there is one.
func (m *Merger) Flush() (done []*Sealed) {
	if m.alone != nil {
		done = append(done, m.alone)
	}
	if m.rows != nil {
		done = append(done, m.encoder.Seal(m.rows, m.origin))
	}
	m.alone, m.rows, m.weight = nil, nil, 0
	return done
}

func (m *Merger) copy(s *Sealed, keep []Span) (done []*Sealed, err error) {
	r, err := s.Open()
	if err != nil {
		return nil, err
	}
	defer r.Release()
	if keep == nil {
		keep = r.All()
	}
	rows, err := r.Decode(Everything, keep)
	if err != nil {
		return nil, err
	}
	if m.rows != nil && (!sameOrders(m.rows, rows) || !m.admit(r.Header)) {
		done = m.Flush()
	}
	if m.rows == nil {
		m.rows, m.origin = new(Node), r.Origin
	}
	if r.Origin.Format != JSON { // columns stay, even if they have no values
		for i, child := range r.Root.Children {
			if id := m.rows.AddField(r.Root.Key(i)); child.cells {
				m.rows.Child(id).Cells = &m.origin.Dialect
			}
		}
	}
	m.rows.Append(rows, 0, rows.Len)
	m.weight += r.Weight * int64(rows.Len) / int64(max(r.Root.Len, 1))
	return done, nil
}

// admit reports whether a spread's rows can join those waiting, and if so keeps the metadata that both have.
func (m *Merger) admit(h *Header) bool {
	switch o := h.Origin; {
	case o.Format != m.origin.Format || o.Dialect != m.origin.Dialect:
		return false
	case o.Format == Text:
		return sameCells(m.rows, h.Root)
	case o.Format == Arrow:
		fields := m.origin.Schema.Fields()
		if !slices.EqualFunc(fields, o.Schema.Fields(), arrow.Field.Equal) {
			return false
		}
		m.origin.Schema = arrow.NewSchema(fields, new(CommonMetadata(m.origin.Schema.Metadata(), o.Schema.Metadata())))
	}
	return true
}

// sameCells reports whether no path holds cells on one side and plain values on the other.
func sameCells(n *Node, o *Outline) bool {
	if n == nil || o == nil {
		return true
	}
	for id, child := range n.Children {
		if !sameCells(child, o.Child(string(n.Keys.Entry(id)))) {
			return false
		}
	}
	return (n.Cells != nil) == o.cells && sameCells(n.Elem, o.Elem)
}

// sameOrders reports whether each ordered dictionary under n starts as its twin under src does.
// Joining any others would change how their values compare.
func sameOrders(n, src *Node) bool {
	if n == nil || src == nil || n.Type == nil {
		return true
	}
	if t, ok := Storage(n.Type).(*arrow.DictionaryType); ok && t.Ordered && n.Elem != nil && src.Elem != nil {
		for i := range min(n.Elem.Len, src.Elem.Len) {
			if !bytes.Equal(n.Elem.AppendIdentity(nil, i), src.Elem.AppendIdentity(nil, i)) {
				return false
			}
		}
	}
	for key, child := range src.Children {
		if id := n.Keys.Find(src.Keys.Entry(key)); id >= 0 && !sameOrders(n.Child(id), child) {
			return false
		}
	}
	return sameOrders(n.Elem, src.Elem) && sameOrders(n.Rest, src.Rest)
}
