package spread_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/drift"
	"github.com/flightd/flightd/internal/shred"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func tree(count int, row func(i int) string) *spread.Node {
	s := shred.New()
	for i := range count {
		must(s.Row([]byte(row(i)), 0))
	}
	return s.Root()
}

func drifting(seed uint64, count int) *spread.Node {
	rows := drift.Rows(rand.New(rand.NewPCG(seed, 0)), count)
	return tree(count, func(i int) string { return drift.Text(rows[i]) })
}

func seal(root *spread.Node) *spread.Sealed { return new(spread.Encoder).Seal(root, spread.Origin{}) }

func identities(n *spread.Node, spans ...spread.Span) (rows []string) {
	for _, s := range spans {
		for i := s.Lo; i < s.Hi; i++ {
			rows = append(rows, string(n.AppendIdentity(nil, i)))
		}
	}
	return rows
}

func decoded(s *spread.Sealed, spans ...spread.Span) []string {
	r := must(s.Open())
	defer r.Release()
	if spans == nil {
		spans = r.All()
	}
	root := must(r.Decode(spread.Everything, spans))
	return identities(root, spread.Span{Hi: root.Len})
}

func TestSomeRowsComeBack(t *testing.T) {
	for seed := range uint64(25) {
		root := drifting(seed, 1500)
		s := seal(root)
		for _, spans := range [][]spread.Span{{{Hi: 1500}}, {{Lo: 1499, Hi: 1500}}, {{Lo: 3, Hi: 9}, {Lo: 700, Hi: 1201}}} {
			if !slices.Equal(decoded(s, spans...), identities(root, spans...)) {
				t.Fatalf("seed %d: rows %v differ", seed, spans)
			}
		}
	}
}

func TestColumnsThatFollowFromOthersCostLittle(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	picks, links := make([]int, 9000), make([]uint64, 9000)
	for i := range picks {
		picks[i], links[i] = r.IntN(200), r.Uint64()
	}
	first := func(i int) string { return fmt.Sprintf(`"name":"n%d","link":"%x"`, picks[i], links[i]) }
	alone := seal(tree(len(picks), func(i int) string { return "{" + first(i) + "}" }))
	root := tree(len(picks), func(i int) string {
		id := picks[i]*7 + i/8990 // a few break the rule
		return fmt.Sprintf(`{%s,"id":%d,"kind":"k%d","also":["%x"]}`, first(i), id, picks[i]%50, links[i])
	})
	s := seal(root)
	if len(s.Bytes) > len(alone.Bytes)*21/20 {
		t.Errorf("%d bytes, and %d without the repeats", len(s.Bytes), len(alone.Bytes))
	}
	for _, span := range []spread.Span{{Hi: len(picks)}, {Lo: 8985, Hi: 8995}} {
		if !slices.Equal(decoded(s, span), identities(root, span)) {
			t.Errorf("rows %v differ", span)
		}
	}
}

func TestColumnsAreBounded(t *testing.T) {
	const rows = 3 * spread.MaxSummaryKeys
	root := tree(rows, func(i int) string { return fmt.Sprintf(`{"id":%d,"k%d":1,"by":{"u%d":true}}`, i, i, i) })
	s, nodes := seal(root), 0
	spread.Everything.Walk(must(s.Open()).Root, func(*spread.Outline) { nodes++ })
	if nodes > 400 || !slices.Equal(decoded(s), identities(root, spread.Span{Hi: rows})) {
		t.Errorf("%d nodes, or the rows differ", nodes)
	}
	by := s.Summary.Field("by")
	if len(s.Summary.Fields) != spread.MaxSummaryKeys || len(by.Fields) != 0 || by.Rest.Len() != rows {
		t.Errorf("the summary lists %d keys, and %d under by", len(s.Summary.Fields), len(by.Fields))
	}
}

func TestMergerKeepsRowsAndSummaries(t *testing.T) {
	var m spread.Merger
	var want []string
	var sum spread.Summary
	for seed := range uint64(12) {
		root := drifting(seed, 50)
		keep := []spread.Span{{Lo: 2, Hi: 10}, {Lo: 30, Hi: 49}}
		kept := new(spread.Node)
		for _, s := range keep {
			kept.Append(root, s.Lo, s.Hi)
		}
		want = append(want, identities(root, keep...)...)
		sum.Merge(seal(kept).Summary)
		if done := must(m.Add(seal(root), keep)); len(done) > 0 {
			t.Fatal("a small spread was finished early")
		}
	}
	merged := m.Flush()[0]
	if !slices.Equal(decoded(merged), want) {
		t.Error("the rows differ")
	}
	if got, want := counts(merged.Summary), counts(&sum); !reflect.DeepEqual(got, want) {
		t.Errorf("the summary is %v, want %v", got, want)
	}
}

func counts(s *spread.Summary) any {
	if s == nil {
		return nil
	}
	under := []any{s.Counts, s.Filled, s.Traits, counts(s.Elem)}
	for _, f := range s.Fields {
		under = append(under, f.Key, counts(&f.Summary))
	}
	return under
}

func readFile(t *testing.T, data []byte) error {
	f := ioplan.FromBytes("file", data)
	index, err := spread.ReadIndex(t.Context(), f, int64(len(data)))
	if err == nil {
		_, err = spread.ReadSealed(t.Context(), f, index.Spreads)
	}
	return err
}

func TestEveryByteIsUnderAChecksum(t *testing.T) {
	var file bytes.Buffer
	w := spread.NewFileWriter(&file)
	_, _ = w.Append(seal(drifting(1, 40))), w.Append(seal(drifting(2, 3)))
	if _, _, err := w.Finish(); err != nil || readFile(t, file.Bytes()) != nil {
		t.Fatal("the sound file does not read")
	}
	for i := range file.Len() {
		data := bytes.Clone(file.Bytes())
		data[i] ^= 0x10
		if err := readFile(t, data); !errors.Is(err, fault.Corrupt) {
			t.Fatalf("byte %d flipped: %v", i, err)
		}
	}
}

func TestDamageNamesItsColumn(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	s := seal(tree(500, func(int) string { return fmt.Sprintf(`{"a":1,"b":[{"c":"%x"}]}`, r.Uint64()) }))
	s.Bytes[len(s.Bytes)/2] ^= 1
	if err := s.Verify(); !errors.Is(err, fault.Corrupt) || !strings.Contains(err.Error(), `column $."b"[]."c"`) {
		t.Errorf("got %v", err)
	}
}

// resum mends the checksum that ends data.
func resum(data []byte) {
	if end := len(data) - 4; end >= 0 {
		binary.LittleEndian.PutUint32(data[end:], crc32.Checksum(data[:end], crc32.MakeTable(crc32.Castagnoli)))
	}
}

func TestAnotherVersionIsRefused(t *testing.T) {
	s := seal(drifting(1, 3))
	s.Bytes[4]++
	resum(s.Bytes[:s.Entry.HeaderSize])
	if _, err := s.Open(); !errors.Is(err, fault.Unsupported) {
		t.Errorf("got %v", err)
	}
}

// FuzzSpread changes a spread's header and columns under their checksums. Whatever still decodes must be a sound tree.
func FuzzSpread(f *testing.F) {
	for seed := range uint64(8) {
		s := seal(drifting(seed, 10<<(seed/7*6)))
		header, blocks := spread.Unseal(s)
		f.Add(header, blocks, uint16(seed))
	}
	f.Fuzz(func(t *testing.T, header, blocks []byte, first uint16) {
		r, err := spread.OpenUnsealed(header, blocks)
		if err != nil || r.Weight > 1<<17 || r.Root.Len > 1<<16 {
			return
		}
		defer r.Release()
		spans := column.Extend(nil, min(int(first), r.Root.Len), r.Root.Len)
		for _, p := range []*spread.Projection{spread.Everything, {Keys: map[string]*spread.Projection{"a": spread.Everything, "b": {}}}} {
			if root, err := r.Decode(p, spans); err == nil && len(identities(root, spread.Span{Hi: root.Len})) != column.Total(spans) {
				t.Fatal("wrong number of rows")
			}
		}
	})
}

func FuzzSummaryAndIndex(f *testing.F) {
	s := seal(drifting(3, 30))
	f.Add(must(s.Summary.MarshalBinary()))
	f.Add(must(spread.Index{Spreads: []spread.Entry{s.Entry}, Bounds: s.Bounds}.MarshalBinary()))
	type codec interface {
		MarshalBinary() ([]byte, error)
		UnmarshalBinary([]byte) error
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, c := range []codec{new(spread.Summary), new(spread.Index)} {
			if c.UnmarshalBinary(data) != nil {
				continue
			}
			once := must(c.MarshalBinary())
			if err := c.UnmarshalBinary(once); err != nil || !bytes.Equal(must(c.MarshalBinary()), once) {
				t.Fatalf("%T does not come back: %v", c, err)
			}
		}
	})
}
