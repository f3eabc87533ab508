package spread

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/spread/column"
)

var kindTraits = [KindCount]Traits{
	Bool: HasBool, Int: HasInteger, Decimal: HasFraction, String: HasString, Array: HasArray, Object: HasObject,
}

func summarize(root *Node, origin Origin) *Summary {
	s := &Summary{Traits: IsRoot}
	switch origin.Format {
	case Arrow:
		for _, key := range FieldKeys(origin.Schema.Fields()) {
			s.field(key).Traits |= IsColumn
		}
	case Text:
		for id := range root.Children {
			s.field(string(root.Keys.Entry(id))).Traits |= IsColumn
		}
	}
	s.add(root, 0, root.Len)
	return s
}

// add counts values lo to hi of n.
func (s *Summary) add(n *Node, lo, hi int) {
	if n.Cells != nil {
		s.Traits |= HasCell
	}
	if hi-lo == n.Len {
		for k := range n.Kinds.All() {
			s.addRun(n, k, 0, n.Count(k))
		}
		return
	}
	for i := lo; i < hi; i++ {
		k, at := n.Locate(i)
		s.addRun(n, k, at, at+1)
	}
}

// addRun counts values lo to hi of n's column of one kind.
func (s *Summary) addRun(n *Node, k Kind, lo, hi int) {
	if lo == hi {
		return
	}
	if k == Coded {
		s.addCodes(n, n.Codes[lo:hi])
		return
	}
	s.Counts[k] += int64(hi - lo)
	traits := kindTraits[k]
	switch k {
	case Int:
		traits |= s.addInts(n, n.Ints[lo:hi])
	case Decimal:
		if n.Cells != nil {
			s.Cells |= n.Cells.Traits([]byte("0.5"))
		}
	case Number:
		for i := lo; i < hi; i++ {
			traits |= numberTraits(n.Numbers.At(i))
		}
	case String:
		s.addStrings(n, lo, hi)
	case Temporal:
		traits |= temporalTraits(n.Times[lo:hi], Nanos(n.Type))
	case Array:
		if n.Offsets[lo] < n.Offsets[hi] {
			s.elements().add(n.Elem, int(n.Offsets[lo]), int(n.Offsets[hi]))
		}
	case Object:
		s.addObjects(n, lo, hi)
	}
	if n.Type != nil || n.Cells != nil {
		traits &^= HasCell - 1
	}
	s.Traits |= traits
}

func (s *Summary) addCodes(n *Node, codes []int32) {
	if n.Elem.Kinds == String.Set() {
		s.Counts[String] += int64(len(codes))
		return
	}
	for _, code := range codes {
		s.add(n.Elem, int(code), int(code)+1)
	}
}

func (s *Summary) addStrings(n *Node, lo, hi int) {
	stored := n.sealing.strings
	if 4*stored.Entries() <= stored.Len() {
		s.Repeated += int64(hi - lo)
	}
	if n.Cells == nil {
		return
	}
	text := n.Strings.At
	if hi-lo == stored.Len() {
		text, hi = stored.Entry, stored.Entries()
	}
	for i := lo; i < hi && !s.Cells.Final(); i++ {
		s.Cells |= n.Cells.Traits(text(i))
	}
}

func (s *Summary) addInts(n *Node, values []int64) (traits Traits) {
	low, high := n.sealing.low, n.sealing.high
	if len(values) < len(n.Ints) || !n.sealing.bounded {
		low, high = kernel.Extremes(values)
	}
	samples := []int64{low, high, high}
	if low < -1<<53 || high > 1<<53 {
		if i := slices.IndexFunc(values, func(v int64) bool { return !ExactInDouble(v) }); i >= 0 {
			traits, samples[2] = PastDouble, values[i]
		}
	}
	if n.Cells != nil {
		for _, v := range samples {
			s.Cells |= n.Cells.Traits(strconv.AppendInt(nil, v, 10))
		}
	}
	return traits
}

// ExactInDouble reports whether a float64 holds v.
func ExactInDouble(v int64) bool {
	magnitude := uint64(max(v, -v))
	return bits.Len64(magnitude)-bits.TrailingZeros64(magnitude) <= 53
}

func numberTraits(text []byte) Traits {
	f, err := strconv.ParseFloat(string(text), 64)
	if bytes.ContainsAny(text, ".eENI") {
		significand, _, _ := bytes.Cut(bytes.ToLower(text), []byte("e"))
		if err != nil || f == 0 && bytes.ContainsAny(significand, "123456789") {
			return HasFraction | PastDouble
		}
		return HasFraction
	}
	traits := HasInteger
	if _, err := strconv.ParseInt(string(text), 10, 64); err != nil {
		traits |= PastInt64
	}
	if len(bytes.TrimPrefix(text, []byte("-"))) > 38 {
		traits |= PastDecimal
	}
	if err != nil || big.NewFloat(f).Text('f', 0) != string(text) {
		traits |= PastDouble
	}
	return traits
}

func temporalTraits(values []int64, nanos int64) (traits Traits) {
	low, high := kernel.Extremes(values)
	for i, trait := range []Traits{PastNanos, PastMicros, PastMillis} {
		if factor := nanos / column.Pow10[3*i]; factor > 1 && (high > math.MaxInt64/factor || low < math.MinInt64/factor) {
			traits |= trait
		}
	}
	return traits
}

func (s *Summary) addObjects(n *Node, lo, hi int) {
	if hi-lo == len(n.ShapeIDs) && s.Counts[Object] == int64(hi-lo) {
		s.addAllObjects(n)
		return
	}
	members := n.Members()
	for i := lo; i < hi; i++ {
		shape := n.Shape(n.ShapeIDs[i])
		s.Filled += int64(min(len(shape), 1))
		for slot, at := range members.Of(i) {
			s.keySummary(n, shape[slot]).add(n.Child(shape[slot]), int(at), int(at)+1)
		}
		if len(s.Fields) > MaxSummaryKeys {
			s.trim()
		}
	}
}

// keySummary returns where the values of a key below the root are counted.
func (s *Summary) keySummary(n *Node, id int32) *Summary {
	key := n.Keys.Entry(int(id))
	switch f := s.byKey[string(key)]; {
	case f != nil:
		return &f.Summary
	case n.Type != nil && int(id) < len(n.Children):
		column := s.field(string(key))
		column.Traits |= IsColumn
		return column
	case s.Rest != nil:
		return s.Rest
	}
	return s.field(string(key))
}

// addAllObjects counts, a column at a time, the first objects that s gets.
func (s *Summary) addAllObjects(n *Node) {
	uses := shapeUses(n.ShapeIDs, n.Shapes.Entries())
	counts := make([]int32, n.Keys.Entries())
	for id, count := range uses {
		shape := n.Shape(int32(id))
		s.Filled += int64(min(len(shape), 1)) * int64(count)
		for _, key := range shape {
			counts[key] += count
		}
	}
	unlisted := s.unlisted(n, counts)
	targets := make([]*Summary, len(counts))
	for id, count := range counts {
		switch {
		case count == 0:
			continue
		case unlisted != nil && unlisted[id]:
			targets[id] = s.rest()
		case s.Traits&IsRoot != 0:
			targets[id] = s.field(string(n.Keys.Entry(id)))
		default:
			targets[id] = s.keySummary(n, int32(id))
		}
		if id < len(n.Children) {
			targets[id].add(n.Children[id], 0, int(count))
		}
	}
	if n.Rest == nil {
		return
	}
	at := 0
	for _, id := range n.ShapeIDs {
		for _, key := range n.Shape(id) {
			if int(key) >= len(n.Children) {
				targets[key].add(n.Rest, at, at+1)
				at++
			}
		}
	}
}

// unlisted marks the keys that are past the bound, given how often each occurs.
func (s *Summary) unlisted(n *Node, counts []int32) []bool {
	if len(counts) <= MaxSummaryKeys {
		return nil
	}
	var loose []int
	for id, count := range counts {
		declared := s.Field(string(n.Keys.Entry(id))) != nil || id < len(n.Children) && n.Type != nil && Storage(n.Type).ID() == arrow.STRUCT
		if count > 0 && !declared {
			loose = append(loose, id)
		}
	}
	if len(loose) <= MaxSummaryKeys {
		return nil
	}
	if s.Traits&IsRoot != 0 {
		slices.SortStableFunc(loose, func(a, b int) int { return cmp.Compare(counts[b], counts[a]) })
		loose = loose[MaxSummaryKeys:]
	}
	marks := make([]bool, len(counts))
	for _, id := range loose {
		marks[id] = true
	}
	return marks
}

// shapeUses returns how many objects have each shape.
func shapeUses(ids []int32, shapes int) []int32 {
	uses := make([]int32, shapes)
	if shapes == 1 {
		uses[0] = int32(len(ids))
		return uses
	}
	for _, id := range ids {
		uses[id]++
	}
	return uses
}
