package store

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/shred"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/store/internal/backend"
	"github.com/flightd/flightd/store/internal/simdisk"
)

var ctx = context.Background()

const simRoot = "/new/store"

// effort chooses between a quick run and the one that FLIGHTD_LONG asks for.
func effort(quick, long int) int {
	if os.Getenv("FLIGHTD_LONG") != "" {
		return long
	}
	return quick
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must returns a value, and panics on an error, which fails the test.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

func wantError(t testing.TB, err error, kind fault.Kind, words string) {
	t.Helper()
	if err == nil || fault.KindOf(err) != kind || !strings.Contains(err.Error(), words) {
		t.Fatalf("got error %v (%v), want %q (%v)", err, fault.KindOf(err), words, kind)
	}
}

// shrink makes a store treat two spreads as a large write, and a few commits as many.
func shrink(s *Store) *Store {
	s.inlineBytes, s.interval = len(seal(row(0)).Bytes)*3/2, 4
	s.fileBytes = 64 << 10
	return s
}

func openDisk(disk *simdisk.Disk) *Store {
	return shrink(must(open(backend.NewFolder(disk, simRoot), Options{})))
}

func openAt(t testing.TB, location string) *Store {
	s := must(Open(ctx, location, Options{}))
	t.Cleanup(func() { check(t, s.Close()) })
	return shrink(s)
}

func row(n int) string { return fmt.Sprintf(`{"n":%d}`, n) }

func rowsOf(numbers ...int) (rows []string) {
	for _, n := range numbers {
		rows = append(rows, row(n))
	}
	return rows
}

var sealed sync.Map // by rows: sealing is most of the cost of these tests

func seal(rows ...string) *spread.Sealed {
	key := strings.Join(rows, "\n")
	if s, ok := sealed.Load(key); ok {
		return s.(*spread.Sealed)
	}
	shredder := shred.New()
	for _, row := range rows {
		must(shredder.Row([]byte(row), 0))
	}
	s := new(spread.Encoder).Seal(shredder.Root(), spread.Origin{})
	sealed.Store(key, s)
	return s
}

// begin appends each row as a spread of its own, so more than one goes to a data file.
func begin(s *Store, dataset string, o WriteOptions, rows ...string) (*Write, error) {
	w, err := s.Begin(ctx, dataset, o)
	if err != nil {
		return nil, err
	}
	for _, row := range rows {
		_ = w.Append(seal(row)) // Commit gives the error again
	}
	return w, nil
}

func write(s *Store, dataset string, o WriteOptions, rows ...string) (WriteResult, error) {
	w, err := begin(s, dataset, o, rows...)
	if err != nil {
		return WriteResult{}, err
	}
	return w.Commit()
}

// put appends numbered rows to the dataset d.
func put(s *Store, numbers ...int) WriteResult {
	return must(write(s, "d", WriteOptions{}, rowsOf(numbers...)...))
}

func drain(q *Query, err error) (rows []string, _ error) {
	if err != nil {
		return nil, err
	}
	r := q.Read(ctx)
	defer r.Release()
	for r.Next() {
		lines := r.RecordBatch().Column(0)
		for i := range lines.Len() {
			rows = append(rows, strings.Clone(strings.TrimSpace(lines.ValueStr(i))))
		}
	}
	return rows, r.Err()
}

// read returns the rows that a request gives of the dataset d.
func read(s *Store, req query.Request) ([]string, error) {
	req.Dataset, req.Lines = "d", true
	return drain(s.Query(ctx, req))
}

// readAll takes a dataset that does not exist for an empty one.
func readAll(s *Store) ([]string, error) {
	if _, _, err := s.current(ctx, "d"); errors.Is(err, fault.NotFound) {
		return nil, nil
	}
	return read(s, query.Request{})
}

func wantRows(t testing.TB, s *Store, req query.Request, numbers ...int) {
	t.Helper()
	got, err := read(s, req)
	if want := rowsOf(numbers...); err != nil || !slices.Equal(got, want) {
		t.Fatalf("got %v, %v; want %v", got, err, want)
	}
}

func wantSound(t testing.TB, s *Store) {
	t.Helper()
	if v, err := s.Verify(ctx); err != nil || len(v.Problems) > 0 {
		t.Fatalf("verify: %v, %v", v.Problems, err)
	}
}

// onBothBackends runs a test on a folder and on S3. Each call of connect is another server on the same store.
func onBothBackends(t *testing.T, test func(t *testing.T, connect func() *Store)) {
	run := func(t *testing.T, location string) {
		connect := func() *Store { return openAt(t, location) }
		test(t, connect)
		wantSound(t, connect())
	}
	t.Run("folder", func(t *testing.T) { run(t, t.TempDir()) })
	t.Run("s3", func(t *testing.T) { run(t, s3Location(t, nil)) })
}
