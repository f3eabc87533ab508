package main

import (
	"bytes"
	"context"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/internal/arrowipc"
	"github.com/flightd/flightd/internal/shred"
	"github.com/flightd/flightd/ioplan"
	"github.com/flightd/flightd/scan"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/store"
)

// read opens the store anew, so that nothing is cached, and gives the first client's figures.
func (j job) read(ctx context.Context) (scan.Stats, error) {
	st, err := store.Open(ctx, j.Store, store.Options{IO: ioplan.Options{Cap: j.Cap}})
	if err != nil {
		return scan.Stats{}, err
	}
	defer st.Close()

	stats := make([]scan.Stats, max(j.Clients, 1))
	var clients errgroup.Group
	for client := range stats {
		clients.Go(func() error {
			q, err := st.Query(ctx, j.Request)
			if err != nil {
				return err
			}
			rows := q.Read(ctx)
			defer rows.Release()
			if client == 0 && j.File != "" {
				return save(rows, j.File)
			}
			for rows.Next() {
			}
			stats[client] = rows.Stats()
			return rows.Err()
		})
	}
	err = clients.Wait()
	return stats[0], err
}

func save(rows *scan.Reader, file string) error {
	var stream bytes.Buffer
	w := arrowipc.NewWriter(&stream, rows.Schema(), arrowipc.Uncompressed)
	for rows.Next() {
		if err := w.Write(rows.RecordBatch()); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil {
		return err
	}
	if err := w.Close(); err != nil {
		return err
	}
	return os.WriteFile(file, stream.Bytes(), 0o666)
}

// write commits what fill appends.
func (j job) write(ctx context.Context, fill func(context.Context, ingest.Sink) error) error {
	st, err := store.Open(ctx, j.Store, store.Options{})
	if err != nil {
		return err
	}
	defer st.Close()
	w, err := st.Begin(ctx, j.Dataset, store.WriteOptions{})
	if err != nil {
		return err
	}
	defer w.Abort()
	if err := fill(ctx, w); err != nil {
		return err
	}
	_, err = w.Commit()
	return err
}

func (j job) load(ctx context.Context, sink ingest.Sink) error {
	loader, err := ingest.NewLoader(ctx, sink, ingest.Options{})
	if err != nil {
		return err
	}
	defer loader.Close()
	if err := loader.Paths(j.File); err != nil {
		return err
	}
	_, err = loader.Finish()
	return err
}

// smallSpreads loads JSON lines in spreads of j.Rows rows, far fewer than a loader would choose.
func (j job) smallSpreads(_ context.Context, sink ingest.Sink) error {
	text, err := os.ReadFile(j.File)
	if err != nil {
		return err
	}
	shredder := shred.New()
	var encoder spread.Encoder
	for at := 0; at < len(text); shredder.Reset() {
		for row := 0; row < j.Rows && at < len(text); row++ {
			if at, err = shredder.Row(text, at); err != nil {
				return err
			}
			at = shred.SkipSpace(text, at)
		}
		if err := sink.Append(encoder.Seal(shredder.Root(), spread.Origin{Format: spread.JSON})); err != nil {
			return err
		}
	}
	return nil
}
