package scan

import (
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // so that requested zones work on machines without a zone database

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/record"
	"github.com/flightd/flightd/spread"
)

// target is an Arrow field that values are to be served as, made ready for building.
type target struct {
	arrow.Field
	storage   arrow.DataType // the type without its extension
	requested bool           // rather than inferred
	plain     bool           // whether an array of its nulls has only zeros for buffers
	lifted    bool           // a struct whose fields are columns of the result
	parent    *target

	children []*target
	fields   *fieldSet      // of a struct
	rest     int            // the child of a struct that takes all other keys, or -1
	zone     *time.Location // of a timestamp, unless that is UTC or unknown
	nodes    int            // in the tree of targets from here
}

// fieldSet is some keys, in order.
type fieldSet struct {
	keys  []string
	index map[string]int
	// lengths has a bit for the length of each key, modulo 64. It spares most other keys their hashing.
	lengths uint64
}

func newFieldSet(keys []string) *fieldSet {
	set := &fieldSet{keys: keys, index: make(map[string]int, len(keys))}
	for i, key := range keys {
		set.index[key], set.lengths = i, set.lengths|1<<(len(key)%64)
	}
	return set
}

func (s *fieldSet) has(key string) bool {
	_, ok := s.index[key]
	return ok
}

// find returns the place of a stored key.
func (s *fieldSet) find(key []byte) (int, bool) {
	if s.lengths>>(len(key)%64)&1 == 0 {
		return 0, false
	}
	i, ok := s.index[string(key)]
	return i, ok
}

// newTarget prepares a field. at gives the site of its values, and is rarely asked.
func newTarget(f arrow.Field, requested bool, at func() site) *target {
	t := &target{Field: f, storage: spread.Storage(f.Type), requested: requested, rest: -1, nodes: 1}
	id := t.storage.ID()
	t.plain = id != arrow.LIST_VIEW && id != arrow.LARGE_LIST_VIEW && id != arrow.DICTIONARY && id != arrow.RUN_END_ENCODED && !arrow.IsUnion(id)
	add := func(f arrow.Field, at func() site) {
		child := newTarget(f, requested, at)
		child.parent = t
		t.children, t.nodes, t.plain = append(t.children, child), t.nodes+child.nodes, t.plain && child.plain
	}
	switch typ := t.storage.(type) {
	case *arrow.TimestampType:
		if zone := record.ZoneOf(typ); zone != time.UTC {
			t.zone = zone
		}
	case *arrow.DictionaryType:
		add(arrow.Field{Type: typ.ValueType, Nullable: true}, at)
	case *arrow.RunEndEncodedType:
		add(arrow.Field{Type: typ.Encoded(), Nullable: true}, at)
	case *arrow.MapType:
		add(typ.KeyField(), func() site { return site{Summary: &nothing} })
		add(typ.ItemField(), sync.OnceValue(func() site { return at().values(nil) }))
	case arrow.ListLikeType:
		add(typ.ElemField(), func() site { return at().element() })
	case arrow.UnionType:
		for _, member := range typ.Fields() {
			add(member, at)
		}
		t.fields = newFieldSet(spread.FieldKeys(typ.Fields()))
	case *arrow.StructType:
		fields := typ.Fields()
		t.fields = newFieldSet(spread.FieldKeys(fields))
		for i, key := range t.fields.keys {
			if isRestName(key) && fields[i].Type.ID() == arrow.MAP && !at().has(key) {
				t.rest = i
				add(fields[i], func() site { return at().without(t.fields) })
			} else {
				add(fields[i], func() site { return at().field(key) })
			}
		}
	}
	return t
}

func isRestName(key string) bool { return key != "rest" && strings.TrimLeft(key, "_") == "rest" }

// without returns the site of the same objects with only their other keys.
func (s site) without(named *fieldSet) site {
	rest := &spread.Summary{Traits: spread.HasObject, Filled: s.Filled, Rest: s.values(named.has).Summary}
	rest.Counts[spread.Object] = s.Counts[spread.Object]
	return site{Summary: rest}
}

// path returns where in the output the target is, and the name of the column that holds it.
func (t *target) path() (path query.Path, column string) {
	if t.parent == nil || t.parent.lifted {
		return query.Path{{Key: t.Name}}, t.Name
	}
	path, column = t.parent.path()
	switch t.parent.storage.(type) {
	case *arrow.StructType:
		path = append(path, query.Step{Key: t.Name})
	case arrow.ListLikeType:
		path = append(path, query.Step{Kind: query.Each})
	}
	return path, column
}

// projection returns what must be decoded to build the target.
func (t *target) projection() *spread.Projection {
	switch t.storage.(type) {
	case *arrow.DictionaryType, *arrow.RunEndEncodedType:
		return t.children[0].projection()
	case *arrow.MapType:
		return &spread.Projection{Any: t.children[1].projection()}
	case arrow.ListLikeType:
		return &spread.Projection{Elem: t.children[0].projection()}
	case *arrow.StructType:
		p := &spread.Projection{Keys: make(map[string]*spread.Projection, len(t.children))}
		for i, child := range t.children {
			if i == t.rest {
				p.Any = child.children[1].projection()
			} else {
				p.Keys[t.fields.keys[i]] = child.projection()
			}
		}
		return p
	}
	return spread.Everything
}
