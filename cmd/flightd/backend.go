package main

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/flightd/flightd/flightsvc/client"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/scan"
	"github.com/flightd/flightd/store"
)

// backend is what the commands need of a store, or of a server in front of one.
type backend interface {
	List(ctx context.Context) ([]store.Info, error)
	Stats(ctx context.Context, dataset string) (store.Stats, error)
	History(ctx context.Context, dataset string) ([]store.Version, error)
	Delete(ctx context.Context, dataset, where string) (store.Change, error)
	Drop(ctx context.Context, dataset string) (store.Change, error)
	Restore(ctx context.Context, dataset string, version int64) (store.Change, error)
	Compact(ctx context.Context, dataset string) ([]store.Compaction, error)
	Close() error

	describe(ctx context.Context, r query.Request) (schema *arrow.Schema, version int64, err error)
	// read hands each endpoint of a request to use, in order.
	read(ctx context.Context, r query.Request, use func(endpoint) error) error
	beginLoad(ctx context.Context, dataset string, w store.WriteOptions, o ingest.Options) (upload, error)
}

// endpoint is a stream of batches of one schema.
type endpoint interface {
	array.RecordReader
	Nulled() map[string]int64
	Stats() scan.Stats
}

// upload is a load under way. Close abandons it, unless it was committed.
type upload interface {
	Paths(paths ...string) error
	Progress() ingest.Progress
	Commit() (store.WriteResult, ingest.Report, error)
	Close()
}

func hasOneEndpoint(r query.Request) bool { return r.Partitions == 0 && r.Infer != "spread" }

func useOnce(e endpoint, use func(endpoint) error) error {
	defer e.Release()
	return use(e)
}

// local is a store that this process opens itself.
type local struct{ *store.Store }

func (l local) describe(ctx context.Context, r query.Request) (*arrow.Schema, int64, error) {
	q, err := l.Query(ctx, r)
	if err != nil {
		return nil, 0, err
	}
	return q.Schema, q.Version, nil
}

func (l local) read(ctx context.Context, r query.Request, use func(endpoint) error) error {
	q, err := l.Query(ctx, r)
	if err != nil {
		return err
	}
	if hasOneEndpoint(r) {
		return useOnce(q.Read(ctx), use)
	}
	for _, ticket := range q.Tickets() {
		part, err := l.Redeem(ctx, ticket)
		if err == nil {
			err = useOnce(part.Read(ctx), use)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (l local) beginLoad(ctx context.Context, dataset string, w store.WriteOptions, o ingest.Options) (upload, error) {
	return l.startLoad(ctx, dataset, w, o)
}

func (l local) startLoad(ctx context.Context, dataset string, w store.WriteOptions, o ingest.Options) (*localUpload, error) {
	write, err := l.Begin(ctx, dataset, w)
	if err != nil {
		return nil, err
	}
	loader, err := ingest.NewLoader(ctx, write, o)
	if err != nil {
		write.Abort()
		return nil, err
	}
	return &localUpload{loader, write}, nil
}

type localUpload struct {
	*ingest.Loader
	write *store.Write
}

func (u *localUpload) Commit() (result store.WriteResult, report ingest.Report, err error) {
	if report, err = u.Finish(); err == nil {
		result, err = u.write.Commit()
	}
	return result, report, err
}

func (u *localUpload) Close() {
	u.Stop() // and not Close: after Ctrl-C, Paths may still be waiting on a pipe
	u.write.Abort()
}

// remote is a running server.
type remote struct{ *client.Client }

func (c remote) describe(ctx context.Context, r query.Request) (*arrow.Schema, int64, error) {
	q, err := c.Query(ctx, r)
	if err != nil {
		return nil, 0, err
	}
	return q.Schema, q.Version, nil
}

func (c remote) read(ctx context.Context, r query.Request, use func(endpoint) error) error {
	useOpened := func(rows *client.Reader, err error) error {
		if err != nil {
			return err
		}
		return useOnce(rows, use)
	}
	if hasOneEndpoint(r) {
		return useOpened(c.Read(ctx, r))
	}
	q, err := c.Query(ctx, r)
	for i := 0; err == nil && i < len(q.Tickets); i++ {
		err = useOpened(c.ReadTicket(ctx, q.Tickets[i]))
	}
	return err
}

func (c remote) beginLoad(ctx context.Context, dataset string, w store.WriteOptions, o ingest.Options) (upload, error) {
	return c.Load(ctx, dataset, w, o)
}
