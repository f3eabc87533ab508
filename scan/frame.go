package scan

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/kernel"
	"github.com/flightd/flightd/internal/shred"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// frame is the decoded rows of one spread, with what has been worked out about them.
// It is not safe for concurrent use.
type frame struct {
	plan    *Plan
	root    *spread.Node
	scratch *arena.Arena // for the vectors of the batch in hand

	cells        map[*spread.Node]*cellColumn
	splits       map[nodeKeys]*split
	rests        map[nodeKeys]*spread.Node
	plains       map[*spread.Node]*spread.Node
	entries      map[*spread.Node]mapColumns
	nulls        map[nullArray]sharedArray
	dictionaries map[*target]storedDictionary
	verdicts     map[verdictKey][]truth
	printers     map[*spread.Node]*printer
}

type nodeKeys struct {
	node *spread.Node
	keys *fieldSet
}

func newFrame(p *Plan, root *spread.Node, origin spread.Origin) *frame {
	f := &frame{plan: p, root: root, scratch: new(arena.Arena)}
	if origin.Format == spread.Text {
		f.settleCells()
	}
	return f
}

// memo returns the entry of a table, which it makes if absent.
func memo[K comparable, V any](table *map[K]V, key K, make func() V) V {
	v, ok := (*table)[key]
	if !ok {
		if v = make(); *table == nil {
			*table = map[K]V{}
		}
		(*table)[key] = v
	}
	return v
}

// open returns v with values whose kinds say what they are: no codes, unions or JSON text.
func (f *frame) open(v vector) vector {
	if v = v.decoded(f.scratch); v.node != nil && spread.IsOpaque(v.node.Type) {
		return v.in(f.plain(v.node))
	}
	return v
}

// plain returns a node of the same values as JSON has them.
func (f *frame) plain(n *spread.Node) *spread.Node {
	return memo(&f.plains, n, func() *spread.Node {
		values, p := shred.New(), f.printer(n)
		var text []byte
		for i := range n.Len {
			text = p.appendJSON(text[:0], i)
			if _, err := values.Value(text, 0); err != nil { // it nests too deep to be taken apart
				values.Root().Strings.Append(text)
				values.Root().Mark(spread.String)
			}
		}
		return values.Root()
	})
}

// without returns some picked objects with only the keys that are not in named.
func (f *frame) without(objects vector, named *fieldSet) vector {
	if objects.node == nil {
		return objects
	}
	return objects.in(memo(&f.rests, nodeKeys{objects.node, named}, func() *spread.Node {
		return objects.node.Without(func(key []byte) bool {
			_, ok := named.find(key)
			return ok
		})
	}))
}

// objects picks the objects of v.
func (f *frame) objects(v vector) vector {
	if objects, _ := f.open(v).pick(f.scratch, spread.Object); objects.node != nil && len(objects.node.ShapeIDs) > 0 {
		return objects
	}
	return absent(v.slots)
}

// arrays picks the arrays of v.
func (f *frame) arrays(v vector) vector {
	if arrays, _ := f.open(v).pick(f.scratch, spread.Array); arrays.node != nil && len(arrays.node.Offsets) > 0 {
		return arrays
	}
	return absent(v.slots)
}

// elements returns the elements of some picked arrays.
func (f *frame) elements(arrays vector) extents {
	if arrays.node == nil {
		return extents{offsets: repeated(f.scratch, arrays.slots+1, 0)}
	}
	return extentsOf(f.scratch, f.scratch, arrays, arrays.node.Offsets, arrays.node.Elem)
}

// follow returns what some hops reach from each slot of v. Through [] that is an array.
func (f *frame) follow(v vector, hops []hop) vector {
	for i, h := range hops {
		if h.Kind == query.Each {
			return f.mapElements(v, hops[i+1:])
		}
		v = f.hop(v, h)
	}
	return v
}

// hop follows any step but [].
func (f *frame) hop(v vector, h hop) vector {
	if h.Kind == query.Key {
		objects := f.objects(v)
		if h.rest {
			return f.without(objects, h.fields)
		}
		return f.fields(objects, h.fields)[0]
	}
	arrays := f.arrays(v)
	if arrays.node == nil {
		return arrays
	}
	at, bounds := repeated(f.scratch, v.slots, missing), arrays.node.Offsets
	for slot, place := range arrays.at {
		if place != missing && h.Index < int(bounds[place+1]-bounds[place]) {
			at[slot] = bounds[place] + int32(h.Index)
		}
	}
	return vectorOf(arrays.node.Elem, at)
}

// mapElements returns, for each array of v, the array of what some hops reach from its elements.
func (f *frame) mapElements(v vector, hops []hop) vector {
	arrays := f.arrays(v)
	if arrays.node == nil {
		return arrays
	}
	elements := f.elements(arrays)
	lists := &spread.Node{Offsets: elements.offsets, Elem: f.follow(elements.vector, hops).asNode()}
	lists.MarkMany(spread.Array, v.slots)
	at := arena.Make[int32](f.scratch, v.slots)
	for slot, place := range arrays.at {
		if at[slot] = int32(slot); place == missing {
			at[slot] = missing
		}
	}
	return vectorOf(lists, at)
}

// mapColumns is the objects of a node, as lists of keys and values.
type mapColumns struct {
	bounds       []int32
	keys, values *spread.Node
}

func (f *frame) mapColumns(n *spread.Node) mapColumns {
	return memo(&f.entries, n, func() mapColumns {
		members := n.Members()
		m := mapColumns{members.Starts, &spread.Node{Strings: n.Keys.Text}, n.Rest}
		ids := make([]int32, 0, len(members.At))
		for _, shape := range n.ShapeIDs {
			ids = append(ids, n.Shape(shape)...)
		}
		if n.Type != nil && bare(n.Type).ID() == arrow.STRUCT {
			m.keys = new(spread.Node)
			for id := range n.Keys.Entries() {
				m.keys.Strings.Append(spread.FieldName(n.Keys.Entry(id)))
			}
		}
		m.keys.Strings.Codes = ids
		m.keys.MarkMany(spread.String, len(ids))
		if len(n.Children) > 0 || n.Rest == nil || n.Rest.Len != len(ids) {
			m.values = f.gather(n, ids, members.At)
		}
		return m
	})
}

// gather joins into one node the values of some entries of n's objects. Strings, which
// most are, become codes into the entries of all children.
func (f *frame) gather(n *spread.Node, keys, places []int32) *spread.Node {
	type source struct {
		*spread.Node
		firstEntry int32
	}
	values, sources := new(spread.Node), make([]source, len(n.Children)+1)
	text := &values.Strings
	for i, child := range append(slices.Clip(n.Children), n.Rest) {
		if child != nil && child.Type != nil { // one node has one Arrow type
			child = f.plain(child)
		}
		sources[i] = source{child, int32(text.Entries())}
		if child != nil {
			text.AppendEntries(&child.Strings)
		}
	}
	text.Data, text.Codes = column.Room(text.Data, kernel.Slack), make([]int32, 0, len(keys))
	for i, key := range keys {
		from, place := sources[min(int(key), len(n.Children))], int(places[i])
		kind, at := from.Locate(place)
		if kind != spread.String {
			values.Append(from.Node, place, place+1)
			continue
		}
		if from.Strings.Codes != nil {
			at = int(from.Strings.Codes[at])
		}
		text.Codes = append(text.Codes, from.firstEntry+int32(at))
		values.Mark(spread.String)
	}
	return values
}

// shorten cuts text that is to stand in a message.
func shorten(text string) string {
	const most = 80
	if len(text) > most {
		return strings.ToValidUTF8(text[:most], "") + "…"
	}
	return text
}
