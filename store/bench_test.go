package store

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/flightd/flightd/query"
)

func BenchmarkPut(b *testing.B) {
	for _, clients := range []int{1, 32} {
		b.Run(fmt.Sprint(clients, " clients"), func(b *testing.B) {
			s, rows := must(Open(ctx, b.TempDir(), Options{})), seal(rowsOf(0, 1, 2, 3, 4, 5, 6, 7, 8, 9)...)
			defer s.Close()
			running, stop := context.WithCancel(ctx)
			var maintenance, writers sync.WaitGroup
			maintenance.Go(func() { s.Maintain(running, DefaultRetention, slog.Default()) })
			var puts atomic.Int64
			for range clients {
				writers.Go(func() {
					for n := puts.Add(1); n <= int64(b.N); n = puts.Add(1) {
						w := must(s.Begin(ctx, "d", WriteOptions{ID: fmt.Sprint(n)}))
						_ = w.Append(rows) // Commit gives the error again
						must(w.Commit())
					}
				})
			}
			writers.Wait()
			stop()
			maintenance.Wait()
		})
	}
}

func BenchmarkWarmQuery(b *testing.B) {
	s := openAt(b, b.TempDir())
	put(s, 1, 2, 3)
	for b.Loop() {
		must(s.Query(ctx, query.Request{Dataset: "d", Where: "n > 1"}))
	}
}

func BenchmarkColdList(b *testing.B) {
	folder := b.TempDir()
	s := openAt(b, folder)
	for i := range 1000 {
		must(write(s, fmt.Sprint("d", i), WriteOptions{}, row(i)))
	}
	for b.Loop() {
		must(openAt(b, folder).List(ctx))
	}
}
