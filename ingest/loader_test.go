package ingest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/budget"
	"github.com/flightd/flightd/spread"
)

func writeFolder(t *testing.T, files map[string]string) string {
	folder := t.TempDir()
	for name, content := range files {
		path := filepath.Join(folder, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return folder
}

func loadFolder(t *testing.T, o Options, weight int, files map[string]string) (spreads, Report, error) {
	folder := writeFolder(t, files)
	return load(t.Context(), o, weight, func(l *Loader) error { return l.Paths(folder) })
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func numberedRows(count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "{\"i\":%d,\"pad\":\"%0100d\"}\n", i, 0)
	}
	return text.String()
}

func TestFolder(t *testing.T) {
	encoder, _ := zstd.NewWriter(nil)
	defer encoder.Close()
	sealed, report, err := loadFolder(t, Options{FileColumns: true}, 0, map[string]string{
		"2026/01/a.JSON.gz": gzipped(`{"a":1}`) + gzipped(`{"a":2}`),
		"2026/b.ndjson.zst": string(encoder.EncodeAll([]byte(`[{"a":3}]`), nil)),
		"c.csv":             "a,b\n4,x",
		"d.tsv":             "b\tc\ny\t5\n",
		"README.md":         "no data", ".hidden.json": "no data", "_SUCCESS": "",
	})
	want := []string{
		`{"a":1,"filename":"a.JSON.gz","dir0":"2026","dir1":"01"}`,
		`{"a":2,"filename":"a.JSON.gz","dir0":"2026","dir1":"01"}`,
		`{"a":3,"filename":"b.ndjson.zst","dir0":"2026"}`,
		`{"a":"4","b":"x","filename":"c.csv"}`,
		`{"b":"y","c":"5","filename":"d.tsv"}`,
	}
	if got := stored(t, sealed); err != nil || !slices.Equal(got, want) {
		t.Fatalf("%v, %q", err, got)
	}
	if len(sealed) != 2 || report.Files != 4 || len(report.Notes) != 1 || !strings.Contains(report.Notes[0], "README.md") {
		t.Errorf("%d spreads, %+v", len(sealed), report)
	}
}

func TestSmallFilesShareSpreads(t *testing.T) {
	for _, c := range []struct{ extension, row string }{{"json", `{"a":"%0100d"}`}, {"csv", "a\n%0100d"}} {
		files := map[string]string{}
		var want []string
		for i := range 400 {
			files[fmt.Sprintf("%03d.%s", i, c.extension)] = fmt.Sprintf(c.row, i)
			want = append(want, fmt.Sprintf(`{"a":"%0100d"}`, i))
		}
		sealed, _, err := loadFolder(t, Options{}, 10_000, files)
		if err != nil || !slices.Equal(stored(t, sealed), want) || len(sealed) < 3 || len(sealed) > 6+runtime.GOMAXPROCS(0) {
			t.Errorf("%s: %v, %d spreads", c.extension, err, len(sealed))
		}
	}
}

func TestKnownSizeIsSharedOut(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	for rows, want := range map[int]int{10: 1, 500: 2, 2000: 4} {
		sealed, _, err := loadFolder(t, Options{}, 100_000, map[string]string{"a.json": numberedRows(rows)})
		if err != nil || len(sealed) != want {
			t.Fatalf("%d rows: %v, %d spreads, want %d", rows, err, len(sealed), want)
		}
		for _, s := range sealed {
			if off := int(s.Entry.Rows) - rows/want; off < -rows/50 || off > rows/50 {
				t.Errorf("%d rows: a spread has %d", rows, s.Entry.Rows)
			}
		}
	}
}

func TestRowsThatOutgrowTheirText(t *testing.T) {
	const rows = 100_000
	long := strings.Repeat("n", 200)
	for name, content := range map[string]string{long + ".json": strings.Repeat("{}", rows), long + ".csv": "a\n" + strings.Repeat("1\n", rows)} {
		sealed, report, err := loadFolder(t, Options{FileColumns: true}, 0, map[string]string{name: content})
		if err != nil || report.Rows != rows || len(sealed) != 2 {
			t.Errorf("%s: %v, %d rows in %d spreads", filepath.Ext(name), err, report.Rows, len(sealed))
		}
	}
}

func TestProgress(t *testing.T) {
	text, parquet := numberedRows(100), string(parquetOf(t, sampleBatch(t)))
	folder := writeFolder(t, map[string]string{"a.json": text, "b.parquet": parquet})
	l, _ := NewLoader(t.Context(), new(spreads), Options{})
	defer l.Close()
	err := l.Paths(folder)
	_, finishErr := l.Finish()
	size := int64(len(text) + len(parquet))
	if got := l.Progress(); err != nil || finishErr != nil || got != (Progress{Bytes: size, Total: size, Rows: 103}) {
		t.Errorf("%v, %v, %+v of %d bytes", err, finishErr, got, size)
	}
}

func TestBadOptions(t *testing.T) {
	for want, o := range map[string]Options{
		"--format": {Format: "xml"}, "--encoding": {Encoding: "x"}, "--rows-at": {RowsAt: "a..b"}, "--skip-lines": {SkipLines: new(-1)},
		"--quote": {Quote: "\n"}, "also the quote": {Delimiter: `"`}, "decimal mark": {Decimal: "x"},
		"iso-2022-kr": {Encoding: "iso-2022-kr"},
	} {
		if _, err := NewLoader(t.Context(), new(spreads), o); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestBadFiles(t *testing.T) {
	packed := gzipped(numberedRows(100))
	for want, files := range map[string]map[string]string{
		"a.json.gz is cut short":        {"a.json.gz": packed[:len(packed)-10]},
		"b.json, line 2":                {"a.json": "{}\n{}\n", "b.json": "{}\n{", "c.parquet": "the later error"},
		"no file of a known format":     {"a.txt": ""},
		"a.parquet: cannot read it as ": {"a.parquet": "PAR1"},
		"a.arrow":                       {"a.arrow": "ARROW1\x00\x00 and no more"},
	} {
		if _, _, err := loadFolder(t, Options{}, 0, files); !errors.Is(err, fault.Invalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

type sinkFunc func(*spread.Sealed) error

func (f sinkFunc) Append(s *spread.Sealed) error { return f(s) }

// TestFailuresStopTheLoad feeds rows without end, so it returns only if the failure is heeded.
func TestFailuresStopTheLoad(t *testing.T) {
	failure := errors.New("the failure")
	rows := func() io.Reader { return endless("{}\n") }
	for name, setUp := range map[string]func(cancel context.CancelCauseFunc) (sinkFunc, io.Reader){
		"sink": func(context.CancelCauseFunc) (sinkFunc, io.Reader) {
			return func(*spread.Sealed) error { return failure }, rows()
		},
		"cancel": func(cancel context.CancelCauseFunc) (sinkFunc, io.Reader) {
			return func(*spread.Sealed) error { cancel(failure); return nil }, rows()
		},
		"source": func(context.CancelCauseFunc) (sinkFunc, io.Reader) {
			return func(*spread.Sealed) error { return nil }, io.MultiReader(strings.NewReader(numberedRows(50)+`{"a`), iotest.ErrReader(failure))
		},
	} {
		memory := budget.New(1<<20, time.Minute)
		ctx, cancel := context.WithCancelCause(budget.With(t.Context(), memory))
		sink, r := setUp(cancel)
		l, _ := NewLoader(ctx, sink, Options{})
		l.weight = 1000
		err := l.Read(File{Path: "x.json"}, r)
		_, finishErr := l.Finish()
		if l.Close(); !errors.Is(err, failure) || !errors.Is(finishErr, failure) || memory.Used() != 0 {
			t.Errorf("%s: %v, then %v, with %d bytes still held", name, err, finishErr, memory.Used())
		}
		cancel(nil)
	}
}

func TestStopWhileInputIsAwaited(t *testing.T) {
	var sink spreads
	l, _ := NewLoader(t.Context(), &sink, Options{})
	defer l.Close()
	l.weight = 1000
	r, w := io.Pipe()
	done := make(chan error)
	go func() { done <- errors.Join(l.Read(File{Path: "x.json"}, r), r.Close()) }()
	_, _ = io.WriteString(w, numberedRows(1000))
	l.Stop()
	delivered := len(sink)
	_, _ = io.WriteString(w, numberedRows(1000))
	if err := errors.Join(w.Close(), <-done); !errors.Is(err, context.Canceled) || len(sink) != delivered {
		t.Errorf("got %v, and %d more spreads", err, len(sink)-delivered)
	}
}

func TestBudget(t *testing.T) {
	const rows = 60_000
	memory := budget.New(1<<20, time.Second)
	run := func() (spreads, Report, error) {
		return load(budget.With(t.Context(), memory), Options{}, 0, func(l *Loader) error {
			return l.Read(File{Path: "x.json"}, strings.NewReader(numberedRows(rows)))
		})
	}
	if sealed, report, err := run(); err != nil || report.Rows != rows || len(sealed) < 2 || memory.Used() != 0 {
		t.Errorf("a small budget gave %v, %d rows in %d spreads, and %d bytes still held", err, report.Rows, len(sealed), memory.Used())
	}
	memory = budget.New(1<<20, time.Millisecond)
	for range 4 { // a loan counts for a quarter at most
		release, _ := memory.TryAcquire(1 << 20)
		defer release()
	}
	if _, _, err := run(); !errors.Is(err, fault.Exhausted) {
		t.Errorf("a full budget gave %v", err)
	}
}

func TestManyBadRowsStayInOrder(t *testing.T) {
	const rows = 40_000
	var saved bytes.Buffer
	good, _, err := loadText(t, "x.json", strings.Repeat("{}\nx\n", rows), Options{BadRows: &saved}, 70_000)
	bad := savedRows(t, &saved)
	if err != nil || len(good) != rows || len(bad) != rows {
		t.Fatalf("%v, %d good, %d bad", err, len(good), len(bad))
	}
	for i, row := range bad {
		if row.Line != 2*i+2 {
			t.Fatalf("bad row %d has line %d", i, row.Line)
		}
	}
}
