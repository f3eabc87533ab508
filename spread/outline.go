package spread

import (
	"strconv"

	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread/column"
)

const (
	maxValues = 1 << 30              // in one column
	maxDepth  = 2*limits.Nesting + 8 // of the tree, where an Arrow map takes two levels
	maxZones  = 16
)

// Outline is what a header says of one [Node]. It does not change, so scans can share it.
type Outline struct {
	Len     int
	Counts  [KindCount]int32
	Stats   Stats
	Zones   []Stats // of equal runs of rows, if they differ enough to skip some; see Header.Zone
	Columns []Column

	Elem, Rest *Outline
	Children   []*Outline

	kinds  KindSet
	cells  bool
	opaque bool // the values are not what they are stored as, so a path cannot be followed into them

	grouped   Kind // of the column that is in a group, or Null
	groupSize int

	names     column.Text    // of the children
	byName    map[string]int // if they are many
	keyCount  int
	shapes    int
	shapeKeys int // in all shapes together
}

// role is what a column holds: the values of the [Kind] with the same number, or one of these.
type role uint8

const (
	tagsRole   = role(Null)
	shapesRole = role(KindCount) + iota - 1
	keysRole
	filterRole
	groupRole  // the codes of a group
	lenderRole // the strings of another node, from which these borrow
	roleCount
)

// Column is where one column lies in its block.
type Column struct {
	Encodings column.Encodings

	role                role
	block, offset, size int
	shared              bool // whether an earlier column has the same bytes
}

// Key returns the key of child i.
func (o *Outline) Key(i int) string { return string(o.names.Entry(i)) }

// Child returns the outline of the key's own node, or nil.
func (o *Outline) Child(key string) *Outline {
	if i := o.childIndex(key); i >= 0 {
		return o.Children[i]
	}
	return nil
}

// Transparent reports whether the node's children, rest and elements hold all that lies under its values.
func (o *Outline) Transparent() bool { return !o.opaque && !o.kinds.Has(Coded) }

// pathTo spells the steps to a node under o, for a message.
func (o *Outline) pathTo(target *Outline) (path string, found bool) {
	if o == nil || o == target {
		return "", o != nil
	}
	for i, child := range o.Children {
		if path, found := child.pathTo(target); found {
			return "." + strconv.Quote(o.Key(i)) + path, true
		}
	}
	if path, found := o.Rest.pathTo(target); found {
		return ".*" + path, true
	}
	path, found = o.Elem.pathTo(target)
	return "[]" + path, found
}

func (o *Outline) childIndex(key string) int {
	if o.byName != nil {
		return o.byName[key] - 1
	}
	for i := range o.Children {
		if string(o.names.Entry(i)) == key {
			return i
		}
	}
	return -1
}

func (o *Outline) add(r role, c Column) {
	c.role = r
	o.Columns = append(o.Columns, c)
}

func (o *Outline) column(r role) *Column {
	for i := range o.Columns {
		if o.Columns[i].role == r {
			return &o.Columns[i]
		}
	}
	return nil
}

// The flags that follow a node's kinds.
const (
	hasCells = 1 << iota
	isOpaque
	hasRest
	intsGrouped
	stringsGrouped
)

func (o *Outline) appendTo(dst []byte, ends []int) []byte {
	var flags byte
	for i, set := range []bool{o.cells, o.opaque, o.Rest != nil, o.grouped == Int, o.grouped == String} {
		if set {
			flags |= 1 << i
		}
	}
	dst = append(column.AppendInt(dst, o.kinds), flags)
	for k := range o.kinds.All() {
		dst = column.AppendInt(dst, o.Counts[k])
	}
	if o.grouped != Null {
		dst = column.AppendInt(dst, o.groupSize)
	}
	dst = column.AppendInt(o.Stats.appendTo(dst), len(o.Zones))
	for i := range o.Zones {
		dst = o.Zones[i].appendTo(dst)
	}
	dst = column.AppendInt(dst, len(o.Columns))
	for _, col := range o.Columns {
		dst = column.AppendInt(column.AppendInt(append(dst, byte(col.role)), col.Encodings), col.block)
		// Most columns start where the last one of their block ended.
		dst = column.AppendInt(column.AppendInt(dst, ends[col.block]-col.offset), col.size)
		ends[col.block] = max(ends[col.block], col.offset+col.size)
	}
	if o.kinds.Has(Object) {
		dst = column.AppendInt(column.AppendInt(column.AppendInt(dst, o.shapes), o.shapeKeys), o.keyCount)
	}
	dst = column.AppendInt(dst, len(o.Children))
	for i, child := range o.Children {
		dst = child.appendTo(column.AppendBytes(dst, o.names.Entry(i)), ends)
	}
	if o.Rest != nil {
		dst = o.Rest.appendTo(dst, ends)
	}
	if o.Elem != nil {
		dst = o.Elem.appendTo(dst, ends)
	}
	return dst
}

func (h *Header) readOutline(c *column.Cursor, ends []int, depth int) *Outline {
	o := &Outline{kinds: KindSet(c.Int(int(KindCount.Set()) - 1))}
	flags := c.Byte()
	o.cells, o.opaque = flags&hasCells != 0, flags&isOpaque != 0
	for k := range o.kinds.All() {
		count := c.Int(maxValues - o.Len)
		c.Require(count > 0)
		o.Counts[k], o.Len = int32(count), o.Len+count
	}
	if flags&(intsGrouped|stringsGrouped) != 0 {
		if o.grouped = Int; flags&stringsGrouped != 0 {
			o.grouped = String
		}
		o.groupSize = c.Int(int(o.Counts[o.grouped]))
	}
	h.values += int64(o.Len)
	o.Stats = readStats(c)
	for range c.Int(maxZones) {
		o.Zones = append(o.Zones, readStats(c))
	}
	o.Columns = make([]Column, c.Int(int(roleCount)))
	for i := range o.Columns {
		col := Column{role: role(c.Byte()), Encodings: column.Encodings(c.Int(1<<16 - 1)), block: c.Int(len(ends) - 1)}
		col.offset = ends[col.block] - c.Int(ends[col.block])
		col.size = c.Int(h.blocks[col.block].plainSize - col.offset)
		col.shared = col.offset < ends[col.block]
		o.Columns[i], ends[col.block] = col, max(ends[col.block], col.offset+col.size)
	}
	if o.kinds.Has(Object) {
		o.shapes, o.shapeKeys, o.keyCount = c.Int(maxValues), c.Int(maxValues/4), c.Int(maxValues)
	}
	if !c.Require(depth < maxDepth && (!o.kinds.Has(Array) || !o.kinds.Has(Coded))) {
		return o
	}
	for children := c.Count(); len(o.Children) < children && c.Err == nil; {
		o.names.Append(c.Bytes())
		o.Children = append(o.Children, h.readOutline(c, ends, depth+1))
	}
	if len(o.Children) > 16 {
		o.byName = make(map[string]int, len(o.Children))
		for i := range o.Children {
			o.byName[o.Key(i)] = i + 1
		}
	}
	if flags&hasRest != 0 {
		o.Rest = h.readOutline(c, ends, depth+1)
	}
	if o.kinds.Has(Array) || o.kinds.Has(Coded) {
		o.Elem = h.readOutline(c, ends, depth+1)
	}
	return o
}
