package scan

import (
	"slices"
	"sort"

	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

const (
	gaugeCuts  = 256
	heavyShare = 32 // a node is followed row by row if it holds this fraction of a spread
	longEntry  = 64 // bytes, from which a dictionary's entries may differ enough to matter
)

// gauge estimates how the decoded bytes of a spread are shared among its rows. Rows can differ
// a thousandfold, and a batch that turns out too large has been built for nothing.
type gauge struct {
	rows   int
	before []int // by cut, the bytes of the rows before it. The cuts are evenly spaced.
	even   int   // bytes that are taken to be shared equally
	heavy  int   // the least weight of a node that is followed
}

// newGauge measures the rows of a root, each of which also costs rowBytes.
func newGauge(root *spread.Node, rowBytes int) *gauge {
	g := &gauge{rows: root.Len, even: rowBytes * root.Len, heavy: max(root.Weight()/heavyShare, idealBatchBytes/16)}
	cuts := make([]int, min(root.Len, gaugeCuts)+1)
	for i := range cuts[1:] {
		cuts[i+1] = (i + 1) * root.Len / (len(cuts) - 1)
	}
	g.before = make([]int, len(cuts))
	g.add(root, func() []int { return cuts })
	return g
}

// evenGauge returns the gauge of rows that are all alike.
func evenGauge(rows, rowBytes int) *gauge {
	return &gauge{rows: rows, before: make([]int, 2), even: rowBytes * rows}
}

// upTo returns the bytes of the rows before one.
func (g *gauge) upTo(row int) int {
	cut, part := row*(len(g.before)-1)/g.rows, row*(len(g.before)-1)%g.rows
	bytes := g.before[cut] + g.even*row/g.rows
	if part > 0 {
		bytes += (g.before[cut+1] - g.before[cut]) * part / g.rows
	}
	return bytes
}

// batch returns how many rows from first on make a batch, if those left go into equal batches of at most so many bytes.
func (g *gauge) batch(first, bytes int) int {
	start := g.upTo(first)
	left := g.upTo(g.rows) - start
	end := start + left/(left/max(bytes, 1)+1)
	return max(1, sort.Search(g.rows-first, func(count int) bool { return g.upTo(first+count+1) > end }))
}

var textKinds = []spread.Kind{spread.String, spread.Number, spread.Binary}

// add counts the values of a node. locate returns how many of them lie before each cut.
func (g *gauge) add(n *spread.Node, locate func() []int) {
	if w := n.Weight(); w < g.heavy || n.Kinds.Has(spread.Coded) {
		g.even += w
		return
	}
	cuts := locate()
	for i, cut := range cuts {
		g.before[i] += spread.ValueBytes * cut
	}
	for kind := range n.Kinds.All() {
		places := tally(cuts, func(values spread.Span) int { return n.CountIn(kind, values) })
		switch {
		case slices.Contains(textKinds, kind):
			g.addText(n.Text(kind), places)
		case kind == spread.Array:
			g.add(n.Elem, func() []int {
				return tally(places, func(s spread.Span) int { return int(n.Offsets[s.Hi] - n.Offsets[s.Lo]) })
			})
		case kind == spread.Object:
			for key, child := range append(slices.Clip(n.Children), n.Rest) {
				g.add(child, func() []int { return childCuts(n, int32(key), places) })
			}
		}
	}
}

func (g *gauge) addText(t *column.Text, cuts []int) {
	if t.Size() == 0 || t.Codes != nil && t.Size() < longEntry*t.Entries() {
		g.even += t.Weight()
		return
	}
	for i, bytes := range tally(cuts, func(s spread.Span) (size int) {
		if t.Codes == nil {
			return int(t.Offsets[s.Hi] - t.Offsets[s.Lo])
		}
		for _, code := range t.Codes[s.Lo:s.Hi] {
			size += len(t.Entry(int(code)))
		}
		return size
	}) {
		g.before[i] += bytes
	}
}

// childCuts takes cuts among a node's objects to those among the values of a child, or past the last child, of Rest.
func childCuts(n *spread.Node, child int32, cuts []int) []int {
	if n.Dense(child) {
		return cuts
	}
	byShape := make([]int, n.Shapes.Entries())
	for shape := range byShape {
		for _, key := range n.Shape(int32(shape)) {
			byShape[shape] += bit(min(key, int32(len(n.Children))) == child)
		}
	}
	return tally(cuts, func(s spread.Span) (count int) {
		for _, shape := range n.ShapeIDs[s.Lo:s.Hi] {
			count += byShape[shape]
		}
		return count
	})
}

// tally returns, for each cut, the sum of what count gives between the cuts up to it.
func tally(cuts []int, count func(spread.Span) int) []int {
	sums := make([]int, len(cuts))
	for i, cut := range cuts[1:] {
		sums[i+1] = sums[i] + count(spread.Span{Lo: cuts[i], Hi: cut})
	}
	return sums
}
