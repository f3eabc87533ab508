package store

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store/internal/backend"
	"github.com/flightd/flightd/store/internal/simdisk"
)

func version(v int64) query.Request { return query.Request{Version: &v} }
func since(v int64) query.Request   { return query.Request{Since: &v} }

func TestVersions(t *testing.T) {
	onBothBackends(t, func(t *testing.T, connect func() *Store) {
		a, b := connect(), connect()
		wantError(t, failure(read(b, query.Request{})), fault.NotFound, "no dataset")
		put(a, 1)
		wantRows(t, b, query.Request{}, 1)
		put(b, 2, 3)
		wantRows(t, a, since(1), 2, 3)
		wantRows(t, a, since(2))
		wantError(t, failure(read(a, since(3))), fault.NotFound, "since is 3")

		if c := must(a.Delete(ctx, "d", "n = 2")); c != (Change{3, 1}) {
			t.Fatal(c)
		}
		if c := must(a.Delete(ctx, "d", "n = 2")); c != (Change{3, 0}) {
			t.Fatal(c)
		}
		wantError(t, failure(a.Delete(ctx, "d", "m IS NULL")), fault.Invalid, "m")
		wantError(t, failure(a.Delete(ctx, "d", "")), fault.Invalid, "")
		wantRows(t, b, query.Request{}, 1, 3)
		wantError(t, failure(read(b, since(2))), fault.Conflict, "version 3")

		wantError(t, failure(write(a, "d", WriteOptions{Mode: Replace})), fault.Invalid, "allow_empty")
		must(write(a, "d", WriteOptions{Mode: Replace}, row(4)))
		wantRows(t, b, query.Request{}, 4)
		must(b.Drop(ctx, "d"))
		wantError(t, failure(read(a, query.Request{})), fault.NotFound, "dropped")
		wantRows(t, connect(), version(2), 1, 2, 3)
		wantError(t, failure(a.Restore(ctx, "d", 5)), fault.NotFound, "no version 5")
		must(a.Restore(ctx, "d", 2))
		put(a, 5)
		wantRows(t, b, query.Request{}, 1, 2, 3, 5)
		wantRows(t, b, since(6), 5)

		var history []string
		for _, v := range must(connect().History(ctx, "d")) {
			history = append(history, fmt.Sprint(v.Version, " ", v.Operation, " ", v.Rows))
		}
		if got := strings.Join(history, ", "); got != "1 append 1, 2 append 3, 3 delete 2, 4 replace 1, 5 drop 0, 6 restore 3, 7 append 4" {
			t.Fatal(got)
		}
		if stats := must(b.Stats(ctx, "d")); stats.Rows != 4 || stats.Paths[len(stats.Paths)-1].Count != 4 {
			t.Fatal(stats)
		}
	})
}

func TestSinceAfterADeleteIsCompacted(t *testing.T) {
	s := openDisk(simdisk.New())
	put(s, 1)
	put(s, 2, 3)
	put(s, 4)
	deleted := must(s.Delete(ctx, "d", "n = 2")).Version
	for _, n := range []int{5, 6} {
		put(s, n)
		must(s.Compact(ctx, "d"))
	}
	wantRows(t, s, since(deleted), 5, 6)
	wantRows(t, s, since(deleted+1), 6)
}

func TestDeleteReadsLittleOfFilesThatLoseNothing(t *testing.T) {
	s := openDisk(simdisk.New())
	var fetched atomic.Int64
	s.backend = meteredBackend{s.backend, &fetched}
	noise := make([]byte, 40_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	large := must(write(s, "d", WriteOptions{}, fmt.Sprintf(`{"n":1,"text":"%x"}`, noise)))
	put(s, 2, 3)
	if c := must(s.Delete(ctx, "d", "n = 2")); c.Rows != 1 || fetched.Load() > large.Bytes/4 {
		t.Fatalf("%v, after reading %d bytes of %d", c, fetched.Load(), large.Bytes)
	}
	wantRows(t, s, query.Request{Where: "text IS NULL"}, 3)
}

// meteredBackend counts the bytes read from data files.
type meteredBackend struct {
	backend.Backend
	bytes *atomic.Int64
}

func (b meteredBackend) Source(key string) ioplan.Source {
	return meteredSource{b.Backend.Source(key), b.bytes}
}

type meteredSource struct {
	ioplan.Source
	bytes *atomic.Int64
}

func (s meteredSource) ReadAt(ctx context.Context, offset int64, into [][]byte) error {
	s.bytes.Add(int64(len(slices.Concat(into...))))
	return s.Source.ReadAt(ctx, offset, into)
}

func TestNames(t *testing.T) {
	for _, name := range []string{"", ".", "..", "-a", "a/b", `a\b`, "a b", "é", strings.Repeat("a", 129)} {
		wantError(t, CheckName(name), fault.Invalid, "no dataset name")
	}
	onBothBackends(t, func(t *testing.T, connect func() *Store) {
		s := connect()
		for _, name := range []string{"Events", "a.", "_"} {
			must(write(s, name, WriteOptions{}, row(1)))
		}
		wantError(t, failure(write(s, "events", WriteOptions{}, row(1))), fault.Conflict, "only in case")
		wantError(t, failure(s.Stats(ctx, "event")), fault.NotFound, `did you mean "Events"`)
		wantError(t, failure(s.Stats(ctx, "EVENTS")), fault.NotFound, `did you mean "Events"`)
		hidden := WithVisible(ctx, func(name string) bool { return name != "Events" })
		wantError(t, failure(s.Stats(hidden, "events")), fault.NotFound, "flightd ls")
		if all, some := must(s.List(ctx)), must(s.List(hidden)); len(all) != 3 || len(some) != 2 || must(all[0].Schema()).Field(0).Name != "n" {
			t.Fatal(all, some)
		}

		must(s.Drop(ctx, "Events"))
		if w := must(write(s, "events", WriteOptions{}, row(2))); w.Version != 3 {
			t.Fatal(w)
		}
		wantError(t, failure(s.Restore(ctx, "events", 1)), fault.NotFound, "no version 1")
		wantError(t, failure(s.Restore(ctx, "Events", 1)), fault.Conflict, "only in case")
	})
}

func TestWriteIDs(t *testing.T) {
	disk := simdisk.New()
	s, once := openDisk(disk), WriteOptions{ID: "once"}
	must(write(s, "d", once, rowsOf(1, 2)...))
	for range 2 * ledgerSpan {
		put(s, 0)
	}
	files := len(disk.Files())
	restarted := disk.Crash(nil)
	var reads atomic.Int64
	restarted.Before = func(step simdisk.Step) error {
		if step.Op == "read" {
			reads.Add(1)
		}
		return nil
	}
	for _, s := range []*Store{s, openDisk(restarted)} {
		if got := must(write(s, "d", once, rowsOf(3, 4, 5)...)); got != (WriteResult{Rows: 2, Version: 1, Duplicate: true}) {
			t.Fatal(got)
		}
	}
	if len(disk.Files()) != files || reads.Load() > ledgerSpan/2 {
		t.Fatalf("%d files became %d, with %d reads", files, len(disk.Files()), reads.Load())
	}

	dropped := must(s.Drop(ctx, "d"))
	must(s.Restore(ctx, "d", dropped.Version-1))
	if !must(write(s, "d", once, row(6))).Duplicate {
		t.Fatal("a restored dataset forgot its ids")
	}
	must(s.Drop(ctx, "d"))
	if must(write(s, "d", once, row(6))).Duplicate {
		t.Fatal("a new dataset has a dropped one's ids")
	}
	wantSound(t, s)
}

func TestWritesThatEndEarlyStoreNothing(t *testing.T) {
	disk := simdisk.New()
	s := openDisk(disk)
	must(begin(s, "d", WriteOptions{}, rowsOf(1, 2, 3)...)).Abort()
	cancelled, cancel := context.WithCancel(ctx)
	w := must(s.Begin(cancelled, "d", WriteOptions{}))
	check(t, w.Append(seal(rowsOf(1, 2)...)))
	cancel()
	if _, err := w.Commit(); err == nil || len(disk.Files()) > 0 {
		t.Fatal(err, disk.Files())
	}
}

func TestAbandonedWriteTakesNoTurn(t *testing.T) {
	s := openDisk(simdisk.New())
	cancelled, cancel := context.WithCancel(ctx)
	w := must(s.Begin(cancelled, "d", WriteOptions{}))
	cancel()
	s.backend = nil // any use of it panics
	if _, err := w.dataset.submit(w); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
}

func TestWaitingWritesShareACommit(t *testing.T) {
	disk := simdisk.New()
	s := openDisk(disk)
	d := must(s.dataset("d"))
	const writers = 20
	var hold sync.Once
	disk.Before = func(simdisk.Step) error {
		hold.Do(func() { // the first commit lasts until all the others wait
			for waiting := 0; waiting < writers; time.Sleep(time.Millisecond) {
				d.group.mu.Lock()
				waiting = len(d.group.waiting)
				d.group.mu.Unlock()
			}
		})
		return nil
	}
	var all sync.WaitGroup
	for i := range writers {
		all.Go(func() { must(write(s, "d", WriteOptions{ID: fmt.Sprint(i / 2)}, row(i/2))) })
	}
	all.Wait()
	if rows, history := must(readAll(s)), must(s.History(ctx, "d")); len(rows) != writers/2 || len(history) > 2 {
		t.Fatal(rows, history)
	}
}

func TestTickets(t *testing.T) {
	onBothBackends(t, func(t *testing.T, connect func() *Store) {
		a, b := connect(), connect()
		put(a, 1, 2, 3)
		put(a, 4)
		put(a, 5, 6)
		tickets := func(req query.Request) []Ticket {
			req.Dataset, req.Lines = "d", true
			return must(a.Query(ctx, req)).Tickets()
		}
		cases := map[string][]Ticket{
			"[6]":           tickets(query.Request{}),
			"[2 2 2]":       tickets(query.Request{Partitions: 3}),
			"[1 1 1 1 1 1]": tickets(query.Request{Partitions: 100}),
			"[1 1 1]":       tickets(query.Request{Infer: "spread", Since: new(int64(1))}),
			"[5]":           tickets(query.Request{Partitions: 3, Limit: new(int64(5))}),
		}
		must(a.Drop(ctx, "d"))
		for want, tickets := range cases {
			var counts []int
			var rows []string
			for _, ticket := range tickets {
				part := must(drain(b.Redeem(ctx, must(ParseTicket(ticket.Bytes())))))
				counts, rows = append(counts, len(part)), append(rows, part...)
			}
			if fmt.Sprint(counts) != want || !slices.IsSorted(rows) || len(slices.Compact(rows)) != len(rows) {
				t.Fatal(want, counts, rows)
			}
		}
		must(a.GC(ctx, 0))
		wantError(t, failure(b.Redeem(ctx, cases["[6]"][0])), fault.NotFound, "expired")
	})
	wantError(t, failure(ParseTicket([]byte(`{"dataset":"d","partitions":2}`))), fault.Invalid, "GetFlightInfo")
}

func TestEachSpreadHasItsOwnSchema(t *testing.T) {
	s := openDisk(simdisk.New())
	must(write(s, "d", WriteOptions{}, `{"a":1}`, `{"a":"x"}`))
	var types []string
	for _, ticket := range must(s.Query(ctx, query.Request{Dataset: "d", Infer: "spread"})).Tickets() {
		types = append(types, must(s.Redeem(ctx, ticket)).Schema.Field(0).Type.Name())
	}
	if !slices.Equal(types, []string{"int64", "utf8"}) {
		t.Fatal(types)
	}
}

func TestArrowSchemaOutlivesItsRows(t *testing.T) {
	schema := arrow.NewSchema([]arrow.Field{{Name: "n", Type: arrow.PrimitiveTypes.Int8}, {Name: "tags", Type: arrow.ListOf(arrow.BinaryTypes.Binary)}}, nil)
	s := openDisk(simdisk.New())
	for _, rows := range []string{`[]`, `[{"n":1,"tags":[]}]`} {
		w := must(s.Begin(ctx, "d", WriteOptions{Mode: Replace, AllowEmpty: true}))
		loader := must(ingest.NewLoader(ctx, w, ingest.Options{}))
		defer loader.Close()
		batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, schema, strings.NewReader(rows))
		check(t, errors.Join(err, loader.Schema(schema), loader.Batch(batch)))
		must(loader.Finish())
		must(w.Commit())
		must(s.Delete(ctx, "d", "n = 1"))
		if q := must(s.Query(ctx, query.Request{Dataset: "d"})); q.Rows != 0 || !q.Schema.Equal(schema) {
			t.Fatal(rows, q.Rows, q.Schema)
		}
	}
}

func TestStoreEmptiedUnderAServer(t *testing.T) {
	folder := t.TempDir()
	server := openAt(t, folder)
	put(server, 1)
	ticket := must(server.Query(ctx, query.Request{Dataset: "d"})).Tickets()[0]
	check(t, os.RemoveAll(folder))
	put(openAt(t, folder), 22, 33)
	wantRows(t, server, query.Request{}, 22, 33)
	wantError(t, failure(server.Redeem(ctx, ticket)), fault.NotFound, "no version 1")
	check(t, os.RemoveAll(folder))
	put(server, 4)
	wantRows(t, openAt(t, folder), query.Request{}, 4)
}

func TestRetentionRunsFromWhenAVersionStopsBeingCurrent(t *testing.T) {
	disk := simdisk.New()
	s, now := openDisk(disk), time.Unix(1e9, 0)
	s.now = func() time.Time { return now }
	collectAfter := func(wait time.Duration) Collection {
		now = now.Add(wait)
		return must(s.GC(ctx, DefaultRetention))
	}
	put(s, 1, 2)
	collectAfter(10 * DefaultRetention)
	must(write(s, "d", WriteOptions{Mode: Replace}, rowsOf(3, 4)...))
	must(begin(s, "d", WriteOptions{}, rowsOf(5, 6)...)) // a crashed writer's file
	if removed := collectAfter(DefaultRetention - time.Second); removed.Files > 0 {
		t.Fatal(removed)
	}
	wantRows(t, s, version(1), 1, 2)
	if removed := collectAfter(2 * time.Second); removed.Versions != 1 || removed.Files != 3 {
		t.Fatal(removed)
	}
	wantError(t, failure(read(s, version(1))), fault.NotFound, "expired")
	wantError(t, failure(s.Restore(ctx, "d", 1)), fault.NotFound, "expired")
	if removed := collectAfter(10 * DefaultRetention); removed != (Collection{}) {
		t.Fatal("gc keeps itself busy:", removed)
	}
	wantRows(t, openDisk(disk), query.Request{}, 3, 4)

	must(s.Drop(ctx, "d"))
	collectAfter(2 * DefaultRetention)
	if w := put(openDisk(disk), 7); w.Version != 6 {
		t.Fatal("a number was reused:", w)
	}
	wantSound(t, s)
}

func TestManyPutsCompactToFewFilesThatOpenInFewSteps(t *testing.T) {
	disk := simdisk.New()
	s, busy, want := openDisk(disk), map[*dataset]int{}, []int{}
	for i := range 600 {
		put(s, i%7)
		if want = append(want, i%7); i%50 == 0 {
			s.compactWritten(ctx, busy, slog.Default())
		}
	}
	for range 2 {
		s.compactWritten(ctx, busy, slog.Default())
	}
	var steps atomic.Int64
	disk.Before = func(simdisk.Step) error { steps.Add(1); return nil }
	cold := openDisk(disk)
	wantRows(t, cold, query.Request{}, want...)
	if cost, info := steps.Load(), must(cold.List(ctx))[0]; info.Spreads != 1 || cost > 12 {
		t.Fatalf("%d spreads, read in %d steps", info.Spreads, cost)
	}
}

func TestBackgroundCompactionKeepsCheckpointsApart(t *testing.T) {
	disk := simdisk.New()
	s, busy := openDisk(disk), map[*dataset]int{}
	s.interval = 128
	for range 10 {
		for i := range 20 {
			put(s, i%7)
		}
		s.compactWritten(ctx, busy, slog.Default())
	}
	if got := must(must(s.dataset("d")).versions(ctx, checkpoints)); len(got) != 1 {
		t.Fatalf("checkpoints at %v", got)
	}
	var steps atomic.Int64
	disk.Before = func(simdisk.Step) error { steps.Add(1); return nil }
	if must(openDisk(disk).List(ctx)); steps.Load() > 8 {
		t.Fatalf("opening took %d steps", steps.Load())
	}
}

func TestVerifyReadsAsTheOptionsSay(t *testing.T) {
	disk := simdisk.New()
	put(openDisk(disk), 1, 2, 3, 4)
	var steps atomic.Int64
	disk.Before = func(simdisk.Step) error { steps.Add(1); return nil }
	cost := func(io ioplan.Options) int64 {
		wantSound(t, must(open(backend.NewFolder(disk, simRoot), Options{IO: io})))
		return steps.Swap(0)
	}
	if merged, apart := cost(ioplan.Options{}), cost(ioplan.Options{Cap: 1}); apart <= merged {
		t.Fatalf("%d steps with merged reads, and %d without", merged, apart)
	}
}

func TestMaintainStopsWithItsContext(t *testing.T) {
	s := openDisk(simdisk.New())
	for i := range backgroundFiles {
		put(s, i)
	}
	running, stop := context.WithCancel(ctx)
	var maintenance sync.WaitGroup
	maintenance.Go(func() { s.Maintain(running, DefaultRetention, slog.Default()) })
	for must(s.List(ctx))[0].Files > 1 {
		time.Sleep(20 * time.Millisecond)
	}
	stop()
	maintenance.Wait()
	wantRows(t, s, since(6), 6, 7)
}

func TestBadLocations(t *testing.T) {
	for _, location := range []string{"", "s3://", "gs://bucket"} {
		wantError(t, failure(Open(ctx, location, Options{})), fault.Invalid, "s3://bucket/prefix")
	}
}
