package store

import (
	"context"
	"encoding/json"
	"sort"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/scan"
	"github.com/flightd/flightd/spread"
)

const (
	cachedPlans        = 32 // of one version
	cachedRequestBytes = 16 << 10
)

// Query is a request, bound to one version of its dataset. It can be read many times at once.
type Query struct {
	Version int64
	Schema  *arrow.Schema
	Rows    int64 // -1 if only reading can tell
	Bytes   int64 // stored in the spreads that it covers

	request query.Request
	token   uint64
	plan    *scan.Plan
	parts   []scan.Part
}

// Query pins the version that a request reads, and compiles the request for it.
func (s *Store) Query(ctx context.Context, req query.Request) (*Query, error) {
	return s.Redeem(ctx, Ticket{Request: req})
}

// Redeem returns the query of a ticket's endpoint.
func (s *Store) Redeem(ctx context.Context, t Ticket) (*Query, error) {
	d, version, err := s.resolve(ctx, t)
	if err != nil {
		return nil, err
	}
	q := &Query{Version: version.version, request: t.Request, token: version.token}
	if q.plan, err = version.tally.compile(t.Request); err != nil {
		return nil, err
	}
	if q.parts, err = d.parts(version, t.Request.Since); err != nil {
		return nil, err
	}
	if t.endpoint != nil {
		if err := q.narrow(ctx, *t.endpoint, version.tally); err != nil {
			return nil, err
		}
	}
	q.measure()
	return q, nil
}

// Read starts a scan of the whole query, whatever its request says of endpoints.
func (q *Query) Read(ctx context.Context) *scan.Reader { return q.plan.Read(ctx, q.parts) }

// resolve returns the version that a ticket reads.
func (s *Store) resolve(ctx context.Context, t Ticket) (*dataset, *snapshot, error) {
	name := t.Request.Dataset
	if t.Request.Version == nil {
		d, head, err := s.current(ctx, name)
		if err == nil { // its tickets may come after the next commit
			_, _ = d.pinned.get(head.version, pinnedVersions, func() (*snapshot, error) { return head, nil })
		}
		return d, head, err
	}
	d, err := s.dataset(name)
	if err != nil {
		return nil, nil, err
	}
	head, err := d.refresh(ctx)
	if err != nil {
		return nil, nil, err
	}
	found, err := d.at(ctx, head, name, *t.Request.Version)
	if err == nil && t.endpoint != nil && found.token != t.endpoint.Token {
		err = noVersion(name, found.version)
	}
	return d, found, err
}

// compile returns the plan of a request, from memory if it has been asked before.
func (t *tally) compile(req query.Request) (*scan.Plan, error) {
	compile := func() (*scan.Plan, error) {
		if err := req.Validate(); err != nil {
			return nil, err
		}
		summary, err := t.get()
		if err != nil {
			return nil, err
		}
		return scan.Compile(req, summary)
	}
	unpinned := req
	if req.Version != nil && *req.Version > 0 {
		unpinned.Version = nil
	}
	key, err := json.Marshal(unpinned)
	if err != nil || len(key) > cachedRequestBytes {
		return compile()
	}
	return t.plans.get(string(key), cachedPlans, compile)
}

// parts returns a version's spreads, or those with rows appended since another version.
func (d *dataset) parts(s *snapshot, since *int64) ([]scan.Part, error) {
	first, skip := 0, int64(0)
	if since != nil {
		switch {
		case *since > s.version:
			return nil, fault.NotFound.Errorf("since is %d, but the version read of %q is %d: give that or an earlier one", *since, s.name, s.version)
		case *since < s.barrier:
			return nil, fault.Conflict.Errorf("the rows of %q were replaced, deleted, restored or dropped in version %d, after version %d: "+
				"read it whole, and go on from the version of that read", s.name, s.barrier, *since)
		}
		for first = len(s.files); first > 0 && skip == 0; first-- {
			skip = s.files[first-1].runs.rowsUpTo(*since)
		}
	}
	parts := make([]scan.Part, 0, len(s.files)-first)
	row := sizeOf(s.files[:first]).rows
	for _, f := range s.files[first:] {
		if err := d.prepare(f); err != nil {
			return nil, err
		}
		part := scan.Part{File: f.reader, Headers: d.headers, Index: f.index, FirstRow: row, SkipRows: skip}
		if skip > 0 {
			whole := sort.Search(f.spreads, func(i int) bool { return countRows(f.index.Spreads[:i+1]) > skip })
			part = cut(part, whole, f.spreads)
		}
		if len(part.Index.Spreads) > 0 {
			parts = append(parts, part)
		}
		row, skip = row+f.rows, 0
	}
	return parts, nil
}

// cut returns a run of a part's spreads.
func cut(p scan.Part, from, to int) scan.Part {
	before := countRows(p.Index.Spreads[:from])
	p.Index.Spreads, p.FirstRow, p.SkipRows = p.Index.Spreads[from:to], p.FirstRow+before, max(p.SkipRows-before, 0)
	return p
}

// narrow limits the query to one endpoint.
func (q *Query) narrow(ctx context.Context, e endpoint, t *tally) error {
	var parts []scan.Part
	first := 0
	for _, p := range q.parts {
		n := len(p.Index.Spreads)
		if from, to := max(e.From-first, 0), min(e.To-first, n); from < to {
			parts = append(parts, cut(p, from, to))
		}
		first += n
	}
	if e.From < 0 || e.From > e.To || e.To > first {
		return errBadTicket
	}
	if q.parts = parts; q.request.Infer != inferSpread || e.To-e.From != 1 {
		return nil
	}
	own, err := spread.ReadSummaries(ctx, parts[0].File, parts[0].Index.Spreads)
	if err != nil {
		return err
	}
	whole, err := t.get()
	if err == nil {
		q.plan, err = scan.CompileSpread(q.request, whole, own[0])
	}
	return err
}

func (q *Query) measure() {
	q.Schema = q.plan.Schema()
	for _, p := range q.parts {
		q.Rows += countRows(p.Index.Spreads) - p.SkipRows
		for _, e := range p.Index.Spreads {
			q.Bytes += e.Size
		}
	}
	if q.request.Where != "" || len(q.request.Unnest) > 0 {
		q.Rows = -1
	} else if limit := q.request.Limit; limit != nil {
		q.Rows = min(q.Rows, *limit)
	}
}
