package spread

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/zeebo/xxh3"

	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread/column"
)

const (
	inlineBytes = 12       // a column this small stays in the header
	smallColumn = 4 << 10  // a column this small is compressed together with its neighbours
	packBytes   = 24 << 10 // of small columns in one block
	zoneRows    = 2 << 10  // the least in a zone
)

// Sealed is an encoded spread.
type Sealed struct {
	Bytes   []byte
	Entry   Entry
	Summary *Summary
	Bounds  Bounds

	file *ioplan.File // that it was read from, if any
}

// Encoder seals spreads, one at a time, in memory that it keeps. The zero value is ready.
type Encoder struct {
	columns column.Encoder
	header  *Header
	rows    int
	blocks  [][]byte // the content of each block of header
	pack    int      // the block that takes small columns, or 0
	stored  map[uint64]Column
	memory  arena.Arena
}

// Seal encodes the rows of a tree, which it leaves as they are.
func (e *Encoder) Seal(root *Node, origin Origin) *Sealed {
	defer e.memory.Release()
	root.bindOrigin(origin)
	h := &Header{Origin: origin, blocks: make([]block, 2)}
	h.blocks[summaryBlock].packed = true
	e.header, e.rows, e.pack, e.stored = h, root.Len, 0, map[uint64]Column{}
	e.blocks = make([][]byte, len(h.blocks))
	h.Root = e.node(root, place{})
	summary := summarize(root, origin)
	h.inline, e.blocks[summaryBlock] = e.blocks[inlineBlock], summary.appendTree(nil)
	summary.declare(origin)

	out := &e.columns
	out.Out = out.Out[:0]
	e.appendBlocks()
	blockBytes := len(out.Out)
	e.appendHeader()
	data := slices.Concat(out.Out[blockBytes:], out.Out[:blockBytes])
	entry := Entry{Size: int64(len(data)), HeaderSize: int64(len(data) - blockBytes), Rows: int64(root.Len), Weight: h.Weight}
	return &Sealed{Bytes: data, Entry: entry, Summary: summary, Bounds: h.bounds()}
}

func (e *Encoder) appendBlocks() {
	out := &e.columns
	for i := summaryBlock; i < len(e.blocks); i++ {
		b, start := &e.header.blocks[i], len(out.Out)
		if b.packed {
			compress(out, e.blocks[i])
		} else {
			out.Out = append(out.Out, e.blocks[i]...)
		}
		out.Out = appendChecksum(out.Out, start)
		b.size, b.plainSize = int64(len(out.Out)-start), len(e.blocks[i])
	}
}

func (e *Encoder) appendHeader() {
	out, body := &e.columns, e.header.appendBody(nil)
	start := len(out.Out)
	out.Out = column.AppendInt(append(append(out.Out, spreadMagic...), Version, 0, 0, 0, 0), len(body))
	compress(out, body)
	binary.LittleEndian.PutUint32(out.Out[start+leadSize-4:], uint32(len(out.Out)-start+sumSize))
	out.Out = appendChecksum(out.Out, start)
}

// place is where a node lies in its tree.
type place struct {
	arrays int  // how many lie above it
	loose  bool // whether a row may have several of its values
}

// node encodes the columns of n and of all under it.
func (e *Encoder) node(n *Node, at place) *Outline {
	if n == nil {
		return new(Outline)
	}
	o := &Outline{Len: n.Len, cells: n.Cells != nil, opaque: isOpaqueType(n.Type)}
	for k := range n.Kinds.All() {
		if count := n.Count(k); count > 0 {
			o.Counts[k], o.kinds = int32(count), o.kinds|k.Set()
		}
	}
	if o.kinds.Mixed() {
		e.column(o, tagsRole, n.Len/2, func(out *column.Encoder) { column.EncodeCodes(out, n.Tags) })
	}
	var strings *column.Text
	for k := range (o.kinds &^ (Null.Set() | String.Set())).All() {
		e.values(o, n, k)
	}
	if o.kinds.Has(String) {
		strings = e.text(o, role(String), &n.Strings)
		n.repetitive = 4*strings.Entries() <= strings.Len()
		e.filter(o, strings)
	}
	e.header.Weight += int64(n.Len + 8*(n.Len-int(o.Counts[Null])))
	e.measure(o, n, strings, at)

	o.names = n.Keys.Text
	for _, child := range n.Children {
		o.Children = append(o.Children, e.node(child, at))
	}
	if n.Rest != nil {
		o.Rest = e.node(n.Rest, place{at.arrays, true})
	}
	switch {
	case o.kinds.Has(Array):
		o.Elem = e.node(n.Elem, place{at.arrays + 1, true})
	case o.kinds.Has(Coded):
		o.Elem = e.node(n.Elem, place{at.arrays, true})
		o.Stats = o.Elem.Stats
	}
	return o
}

// isOpaqueType reports whether values of t mean something other than what is stored.
func isOpaqueType(t arrow.DataType) bool {
	return t != nil && (IsJSON(t) || arrow.IsUnion(Storage(t).ID()))
}

func (e *Encoder) values(o *Outline, n *Node, k Kind) {
	count := n.Count(k)
	add := func(size int, encode func(*column.Encoder)) { e.column(o, role(k), size, encode) }
	switch k {
	case Bool:
		add(count/8, func(out *column.Encoder) { column.EncodeInts(out, n.Bools) })
	case Int:
		add(2*count, func(out *column.Encoder) { column.EncodeInts(out, n.Ints) })
	case Temporal:
		add(4*count, func(out *column.Encoder) { column.EncodeInts(out, n.Times) })
	case Decimal:
		add(3*count, func(out *column.Encoder) { column.EncodeDecimals(out, n.Mantissas, n.Scales) })
	case Float:
		add(4*count, func(out *column.Encoder) { column.EncodeFloats(out, n.Floats) })
	case Coded:
		add(count, func(out *column.Encoder) { column.EncodeCodes(out, n.Codes) })
	case Array:
		add(count/2, func(out *column.Encoder) { column.EncodeLengths(out, n.Offsets) })
	case Number, Binary:
		e.text(o, role(k), n.Text(k))
	case Object:
		add(count/2, func(out *column.Encoder) { column.EncodeCodes(out, n.ShapeIDs) })
		e.shapes(o, n)
	}
}

func (e *Encoder) shapes(o *Outline, n *Node) {
	keys := arena.Cast[int32](n.Shapes.Data)
	o.shapes, o.shapeKeys, o.keyCount = n.Shapes.Entries(), len(keys), n.Keys.Entries()
	e.header.Weight += int64(len(keys))
	e.column(o, shapesRole, len(keys), func(out *column.Encoder) {
		column.EncodeLengths(out, n.Shapes.Offsets)
		column.EncodeCodes(out, keys)
	})
	if o.keyCount > len(n.Children) {
		e.header.Weight += int64(n.Keys.Size() + o.keyCount)
		e.column(o, keysRole, n.Keys.Size(), func(out *column.Encoder) { column.EncodeText(out, &n.Keys.Text) })
	}
}

// text adds a column of strings, and returns it as stored, valid until the next.
func (e *Encoder) text(o *Outline, r role, t *column.Text) *column.Text {
	e.header.Weight += int64(t.Size())
	t = e.columns.Dictionary(t)
	e.column(o, r, t.Size()+t.Len()/2, func(out *column.Encoder) { column.EncodeText(out, t) })
	return t
}

// filter adds a membership filter for strings that people look rows up by, if it is small beside them.
func (e *Encoder) filter(o *Outline, t *column.Text) {
	entries, size := t.Entries(), t.Entries()*column.FilterBits/8
	if entries < 256 || 2*entries < e.rows || 4*entries < 3*t.Len() || t.Size() > 48*entries || 8*size > o.column(role(String)).size {
		return
	}
	e.column(o, filterRole, smallColumn+1, func(out *column.Encoder) { out.Out = column.AppendFilter(out.Out, t) })
}

// column adds what encode writes, which is expected to be about size bytes before compression.
func (e *Encoder) column(o *Outline, r role, size int, encode func(*column.Encoder)) {
	out := &e.columns
	out.Out, out.Used, out.Uncompressed = out.Out[:0], 0, size <= smallColumn
	encode(out)
	data := out.Out
	hash := xxh3.Hash(data)
	col, repeat := e.stored[hash]
	if !repeat || !bytes.Equal(data, e.blocks[col.block][col.offset:][:col.size]) {
		col = e.store(data, out.Uncompressed || len(data) < smallColumn/8)
		if len(data) > 8*inlineBytes { // a smaller repeat costs less than the read of another block
			e.stored[hash] = col
		}
	}
	col.role, col.Encodings = r, out.Used
	o.Columns = append(o.Columns, col)
}

// store copies a column into a block.
func (e *Encoder) store(data []byte, small bool) Column {
	var target int
	switch {
	case len(data) <= inlineBytes:
		target = inlineBlock
	case !small:
		target = e.addBlock(len(data), false)
	case e.pack == 0 || len(e.blocks[e.pack])+len(data) > packBytes:
		e.pack = e.addBlock(packBytes, true)
		fallthrough
	default:
		target = e.pack
	}
	col := Column{block: target, offset: len(e.blocks[target]), size: len(data)}
	e.blocks[target] = append(e.blocks[target], data...)
	return col
}

func (e *Encoder) addBlock(capacity int, packed bool) int {
	e.header.blocks = append(e.header.blocks, block{packed: packed})
	e.blocks = append(e.blocks, arena.Make[byte](&e.memory, capacity)[:0])
	return len(e.blocks) - 1
}

// measure gives statistics to the nodes that predicates are likely to test.
func (e *Encoder) measure(o *Outline, n *Node, strings *column.Text, at place) {
	rare := !at.loose && 16*n.Len < e.rows || at.arrays > 0 && 2*n.Len < e.rows
	if n.Len == 0 || rare || at.arrays > 1 || o.opaque || o.kinds.Has(Coded) {
		return
	}
	var lo, hi [KindCount]int
	dense := !at.loose && n.Len == e.rows
	zones := min(n.Len/zoneRows, maxZones)
	if !dense || zones < 2 || o.kinds&measured == 0 && (strings == nil || strings.Codes != nil) {
		for k := range hi {
			hi[k] = int(o.Counts[k])
		}
		if o.Stats = statsOf(n, &lo, &hi, strings); !dense {
			o.Stats.Kinds |= Null.Set()
		}
		return
	}
	for i := range zones {
		rows := zone(n.Len, i, zones)
		lo = hi
		for k := range o.kinds.All() {
			hi[k] += n.countIn(k, rows)
		}
		stats := statsOf(n, &lo, &hi, strings)
		if o.Zones = append(o.Zones, stats); i == 0 {
			o.Stats = stats
		}
		o.Stats = o.Stats.union(stats)
	}
	first, last := &o.Zones[0], &o.Zones[zones-1]
	if !first.apart(last) && !last.apart(first) && !first.apart(&o.Zones[zones/2]) {
		o.Zones = nil
	}
}

// countIn returns how many of some values are of a kind that n has.
func (n *Node) countIn(k Kind, values Span) int {
	if len(n.Tags) == 0 {
		return values.Hi - values.Lo
	}
	return bytes.Count(arena.Bytes(n.Tags[values.Lo:values.Hi]), []byte{byte(k)})
}
