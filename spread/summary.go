package spread

import (
	"cmp"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/cell"
)

// MaxSummaryKeys is how many keys of one path a Summary lists.
const MaxSummaryKeys = 1 << 14

// Summary is all that inference needs to know of the values at a path, and under it.
// Summaries merge by addition, so that of a dataset costs no reads. The zero value is empty.
type Summary struct {
	Counts [KindCount]int64
	Filled int64 // objects that are not empty
	// Repeated is how many of the strings were stored in a dictionary of far fewer.
	Repeated int64
	Traits   Traits
	Cells    cell.Traits

	Elem *Summary
	// Fields are in the order first seen. Past MaxSummaryKeys, the root keeps its
	// most frequent keys and any other path none; the others are summed in Rest.
	Fields []*Field
	Rest   *Summary

	// Declared lists the Arrow fields that a top-level column has come as.
	Declared []arrow.Field
	// Metadata is, at the root, the schema metadata on which all loads agree.
	Metadata arrow.Metadata

	byKey map[string]*Field
}

// Field is the summary of one key.
type Field struct {
	Key string
	Summary
}

// Traits is a set of facts, each true of some value. The bits are part of the format.
type Traits uint32

// The traits. The first six are of values that came with no declared type.
const (
	HasBool Traits = 1 << iota
	HasInteger
	HasFraction
	HasString
	HasArray
	HasObject
	HasCell

	PastInt64    // an integer
	PastDecimal  // an integer of over 38 digits
	PastDouble   // an integer that a double does not hold exactly, or a fraction out of its range
	PastMillis   // a temporal value that overflows in that unit
	PastMicros   // likewise
	PastNanos    // likewise
	IsColumn     // of a text file or an Arrow schema, so always a field
	IsRoot       // of at least one load
	PartlyInRest // a key of the root, some of whose values may be summed in the root's Rest
)

// Rows returns the number of rows of a root.
func (s *Summary) Rows() int64 { return s.Counts[Object] }

// Len returns the number of values, nulls included.
func (s *Summary) Len() int64 {
	var total int64
	for _, count := range s.Counts {
		total += count
	}
	return total
}

// Field returns the summary of a listed key, or nil.
func (s *Summary) Field(key string) *Summary {
	if f := s.byKey[key]; f != nil {
		return &f.Summary
	}
	return nil
}

// Clone returns a copy that shares nothing that changes.
func (s *Summary) Clone() *Summary {
	clone := new(Summary)
	clone.Merge(s)
	return clone
}

// Merge adds the values of other, which came after those of s.
func (s *Summary) Merge(other *Summary) {
	if other == nil {
		return
	}
	for k, count := range other.Counts {
		s.Counts[k] += count
	}
	if s.Traits&IsRoot == 0 {
		s.Metadata = other.Metadata
	} else if other.Traits&IsRoot != 0 {
		s.Metadata = CommonMetadata(s.Metadata, other.Metadata)
	}
	s.Filled, s.Traits, s.Cells = s.Filled+other.Filled, s.Traits|other.Traits, s.Cells|other.Cells
	s.Repeated += other.Repeated
	for _, field := range other.Declared {
		s.addDeclared(field)
	}
	if other.Elem != nil {
		s.elements().Merge(other.Elem)
	}
	s.mergeFields(other)
}

func (s *Summary) mergeFields(other *Summary) {
	root := s.Traits&IsRoot != 0
	if other.Rest != nil {
		for _, f := range s.Fields {
			if root && other.Field(f.Key) == nil {
				f.Traits |= PartlyInRest
			}
		}
	}
	for _, f := range other.Fields {
		unlisted := s.Rest != nil && s.Field(f.Key) == nil
		if unlisted && !root && f.Traits&IsColumn == 0 {
			s.Rest.Merge(&f.Summary)
			continue
		}
		into := s.field(f.Key)
		if into.Merge(&f.Summary); unlisted && root {
			into.Traits |= PartlyInRest
		}
	}
	if other.Rest != nil {
		s.rest().Merge(other.Rest)
	}
	if len(s.Fields) > MaxSummaryKeys || other.Rest != nil && !root {
		s.trim()
	}
}

// trim moves to Rest the keys that are past the bound.
func (s *Summary) trim() {
	loose := slices.DeleteFunc(slices.Clone(s.Fields), func(f *Field) bool { return f.Traits&IsColumn != 0 })
	if len(loose) <= MaxSummaryKeys && s.Rest == nil {
		return
	}
	if s.Traits&IsRoot != 0 {
		slices.SortStableFunc(loose, func(a, b *Field) int { return cmp.Compare(b.Len(), a.Len()) })
		loose = loose[min(MaxSummaryKeys, len(loose)):]
	}
	for _, f := range loose {
		s.rest().Merge(&f.Summary)
		delete(s.byKey, f.Key)
	}
	s.Fields = slices.DeleteFunc(s.Fields, func(f *Field) bool { return s.byKey[f.Key] == nil })
}

// field returns the summary of a key, which it lists if new.
func (s *Summary) field(key string) *Summary {
	f := s.byKey[key]
	if f == nil {
		if s.byKey == nil {
			s.byKey = map[string]*Field{}
		}
		f = &Field{Key: key}
		s.Fields, s.byKey[key] = append(s.Fields, f), f
	}
	return &f.Summary
}

func (s *Summary) elements() *Summary {
	if s.Elem == nil {
		s.Elem = new(Summary)
	}
	return s.Elem
}

func (s *Summary) rest() *Summary {
	if s.Rest == nil {
		s.Rest = new(Summary)
	}
	return s.Rest
}

func (s *Summary) addDeclared(field arrow.Field) {
	if !slices.ContainsFunc(s.Declared, field.Equal) {
		s.Declared = append(s.Declared, field)
	}
}

// declare adds to a root what its spread's schema says. A spread stores that once, in its header.
func (s *Summary) declare(o Origin) {
	if o.Format != Arrow {
		return
	}
	s.Metadata = o.Schema.Metadata()
	fields := o.Schema.Fields()
	for i, key := range FieldKeys(fields) {
		s.field(key).addDeclared(fields[i])
	}
}

// CommonMetadata returns the entries of a that b has too.
func CommonMetadata(a, b arrow.Metadata) arrow.Metadata {
	if a.Equal(b) {
		return a
	}
	var keys, values []string
	for i, key := range a.Keys() {
		if value, ok := b.GetValue(key); ok && value == a.Values()[i] {
			keys, values = append(keys, key), append(values, value)
		}
	}
	return arrow.NewMetadata(keys, values)
}
