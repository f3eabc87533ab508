package ingest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"math/big"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
	"go.uber.org/goleak"
	"golang.org/x/text/encoding"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/spread"
)

// spreads is a Sink that keeps what it gets.
type spreads []*spread.Sealed

func (s *spreads) Append(sealed *spread.Sealed) error {
	*s = append(*s, sealed)
	return nil
}

// load runs a load whose spreads are full at the given weight, or the usual one if that is 0.
func load(ctx context.Context, o Options, weight int, feed func(*Loader) error) (spreads, Report, error) {
	var sink spreads
	l, err := NewLoader(ctx, &sink, o)
	if err != nil {
		return nil, Report{}, err
	}
	defer l.Close()
	if weight > 0 {
		l.weight = weight
	}
	if err := feed(l); err != nil {
		return nil, Report{}, err
	}
	report, err := l.Finish()
	return sink, report, err
}

// publicData returns the files of the public data that match a pattern.
func publicData(t testing.TB, pattern string) []string {
	root := os.Getenv("FLIGHTD_TEST_DATA")
	if root == "" {
		t.Skip("set FLIGHTD_TEST_DATA to the folder of public data")
	}
	paths, _ := filepath.Glob(filepath.Join(root, pattern))
	if len(paths) == 0 {
		t.Fatalf("%s has no %s", root, pattern)
	}
	return paths
}

// BenchmarkLoad loads the files that FLIGHTD_BENCH_FILES matches, without storing them.
func BenchmarkLoad(b *testing.B) {
	paths, _ := filepath.Glob(os.Getenv("FLIGHTD_BENCH_FILES"))
	for _, path := range paths {
		b.Run(filepath.Base(path), func(b *testing.B) {
			for b.Loop() {
				sealed, report, err := load(b.Context(), Options{}, 0, func(l *Loader) error { return l.Paths(path) })
				if err != nil {
					b.Fatal(err)
				}
				stored := 0
				for _, s := range sealed {
					stored += len(s.Bytes)
				}
				b.SetBytes(report.Bytes)
				b.ReportMetric(float64(len(sealed)), "spreads")
				b.ReportMetric(float64(stored), "stored-bytes")
				b.ReportMetric(float64(report.Rows), "rows")
			}
		})
	}
}

// loadText loads one file, and returns its rows as they are stored.
func loadText(t testing.TB, name, content string, o Options, weight int) (rows []string, _ Report, _ error) {
	sealed, report, err := load(t.Context(), o, weight, func(l *Loader) error {
		return l.Read(File{Path: name}, strings.NewReader(content))
	})
	return stored(t, sealed), report, err
}

// stored returns the rows of JSON or text as JSON. Cells are strings, since they are stored untyped.
func stored(t testing.TB, sealed spreads) (rows []string) {
	for _, s := range sealed {
		r, err := s.Open()
		if err != nil {
			t.Fatal(err)
		}
		root, err := r.Decode(spread.Everything, r.All())
		if err != nil {
			t.Fatal(err)
		}
		for i := range root.Len {
			rows = append(rows, string(appendValue(nil, root, i)))
		}
		r.Release()
	}
	return rows
}

func appendValue(dst []byte, n *spread.Node, i int) []byte {
	var text []byte
	switch kind, at := n.Locate(i); kind {
	case spread.Null:
		return append(dst, "null"...)
	case spread.Bool:
		return strconv.AppendBool(dst, n.Bools[at] == 1)
	case spread.String:
		return append(dst, quote(string(n.Strings.At(at)))...)
	case spread.Int:
		text = strconv.AppendInt(nil, n.Ints[at], 10)
	case spread.Decimal:
		text = appendScaled(nil, big.NewInt(n.Mantissas[at]), int(n.Scales[at]))
	case spread.Number:
		text = n.Numbers.At(at)
	case spread.Array:
		dst = append(dst, '[')
		for e := n.Offsets[at]; e < n.Offsets[at+1]; e++ {
			dst = append(appendValue(dst, n.Elem, int(e)), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), ']')
	case spread.Object:
		dst = append(dst, '{')
		for slot, key := range n.Shape(n.ShapeIDs[at]) {
			dst = append(dst, quote(string(n.Keys.Entry(int(key))))+":"...)
			dst = append(appendValue(dst, n.Child(key), int(n.Members().Of(at)[slot])), ',')
		}
		return append(bytes.TrimSuffix(dst, []byte(",")), '}')
	}
	if n.Cells != nil {
		return append(dst, quote(string(text))...)
	}
	return append(dst, text...)
}

func quote(s string) string {
	text, _ := json.Marshal(s)
	return string(text)
}

// textCase is a file, and what loading it should give. In rows, ' stands for " and a line for a row.
type textCase struct {
	name, file, content string
	options             Options
	rows, note, err     string
}

// check loads the file with spreads of several sizes, which must not change the result.
func (c textCase) check(t *testing.T) {
	t.Run(c.name, func(t *testing.T) {
		for _, weight := range []int{0, 1, 16} {
			rows, report, err := loadText(t, c.file, c.content, c.options, weight)
			if c.err != "" {
				if !errors.Is(err, fault.Invalid) || !regexp.MustCompile(c.err).MatchString(err.Error()) {
					t.Fatalf("weight %d: the error is %v, want %q", weight, err, c.err)
				}
				continue
			}
			if got, want := strings.Join(rows, "\n"), strings.ReplaceAll(c.rows, "'", `"`); err != nil || got != want {
				t.Fatalf("weight %d: got %v\n%s\nwant\n%s", weight, err, got, want)
			}
			if notes := strings.Join(report.Notes, "\n"); (notes == "") != (c.note == "") || !strings.Contains(notes, c.note) {
				t.Fatalf("weight %d: the notes are %q, want %q", weight, notes, c.note)
			}
			if report.Rows != int64(len(rows)) {
				t.Fatalf("weight %d: %d rows reported, %d stored", weight, report.Rows, len(rows))
			}
		}
	})
}

func encoded(t *testing.T, e encoding.Encoding, text string) string {
	text, err := e.NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// readPublic returns the content of a file of the public data, unpacked.
func readPublic(t *testing.T, path string) []byte {
	content, err := os.ReadFile(path)
	if err == nil && strings.HasSuffix(path, ".zst") {
		decoder, _ := zstd.NewReader(nil)
		defer decoder.Close()
		content, err = decoder.DecodeAll(content, nil)
	}
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func long() bool { return os.Getenv("FLIGHTD_LONG") != "" }
