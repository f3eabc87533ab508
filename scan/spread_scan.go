package scan

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/arena"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread"
	"github.com/flightd/flightd/spread/column"
)

// testRows is how many rows are tested or unnested at a time, so that their vectors stay in cache.
const testRows = 1 << 13

// spreadScan is the scan of one spread.
type spreadScan struct {
	*spread.Reader
	plan     *Plan
	decoded  *arena.Loan // takes over the reader's memory, which batches point into
	firstRow int64       // how many rows of the dataset come before it
	skipRows int
	spans    []spread.Span // the rows that are still wanted
}

// Matches returns the rows of a spread that pass the predicate of a plan from [CompileDelete].
func (p *Plan) Matches(ctx context.Context, sealed *spread.Sealed) ([]spread.Span, error) {
	r, err := sealed.Open()
	if err != nil {
		return nil, err
	}
	defer r.Release()
	s := spreadScan{Reader: r, plan: p, spans: p.candidates(r, 0)}
	err = s.match(ctx)
	return s.spans, err
}

func (s *spreadScan) decode(p *spread.Projection) (*frame, error) {
	root, err := s.Decode(p, s.spans)
	if err != nil {
		return nil, err
	}
	return newFrame(s.plan, root, s.Origin), nil
}

// shared returns the memory that batches may point into, or nil. A few rows are
// copied, so that whoever keeps them does not keep all that was decoded to find them.
func (s *spreadScan) shared() *arena.Loan {
	if len(s.plan.unnest) > 0 || !slices.Equal(s.spans, s.All()) {
		return nil
	}
	return s.decoded
}

// match narrows the spans to the rows that pass.
func (s *spreadScan) match(ctx context.Context) error {
	f, err := s.decode(s.plan.tested)
	if err != nil {
		return err
	}
	defer f.scratch.Release()
	var passed []spread.Span
	decoded := 0
	for _, span := range s.spans {
		for lo := span.Lo; lo < span.Hi; lo += testRows {
			count := min(testRows, span.Hi-lo)
			verdicts, err := s.decide(f, f.rows(f.scratch, decoded, decoded+count))
			if err = cmp.Or(err, ctx.Err()); err != nil {
				return err
			}
			passed = appendPassed(passed, verdicts, lo)
			decoded += count
			f.scratch.Release()
		}
	}
	s.spans = passed
	return nil
}

// appendPassed adds the rows whose verdict is yes, of which the first is row first.
func appendPassed(spans []spread.Span, verdicts []truth, first int) []spread.Span {
	for at := 0; ; {
		skipped := bytes.IndexByte(arena.Bytes(verdicts[at:]), byte(yes))
		if skipped < 0 {
			return spans
		}
		lo := at + skipped
		for at = lo; at < len(verdicts) && verdicts[at] == yes; {
			at++
		}
		spans = column.Extend(spans, first+lo, first+at)
	}
}

// decide returns the predicate's truth for each of some rows.
func (s *spreadScan) decide(f *frame, r rows) ([]truth, error) {
	verdicts := arena.Make[truth](f.scratch, r.count())
	b := f.newBuilder(math.MaxInt32, nil)
	s.plan.where.decide(b, r, verdicts)
	b.release()
	if b.err == nil {
		return verdicts, nil
	}
	if r.count() == 1 {
		return nil, s.blame(b.err, r)
	}
	half := r.count() / 2 // to find the row
	first, err := s.decide(f, r.slice(0, half))
	if err != nil {
		return nil, err
	}
	second, err := s.decide(f, r.slice(half, r.count()))
	return append(first, second...), err
}

// blame adds to the error of one row where that is.
func (s *spreadScan) blame(err error, r rows) error {
	decoded, row := int(r.vectors[0].at[0]), s.firstRow+1
	for _, span := range s.spans {
		if decoded < span.Hi-span.Lo {
			row += int64(span.Lo + decoded)
			break
		}
		decoded -= span.Hi - span.Lo
	}
	if m, ok := errors.AsType[*mismatch](err); ok {
		path, _ := m.target.path()
		return fault.Invalid.Errorf("column %s, row %d: %w", path, row, err)
	}
	if errors.Is(err, errTooManyElements) {
		return fault.Exhausted.Errorf("unnest makes more than %d rows of row %d: unnest fewer arrays at once", limits.UnnestRows, row)
	}
	return fault.Exhausted.Errorf("row %d is %w: ask for wider types, or select less of it", row, err)
}

// eachRun decodes the spans, and calls visit for each run of the rows of the result.
// It counts them against a quota, unless that is negative.
func (s *spreadScan) eachRun(ctx context.Context, p *spread.Projection, quota *int64, visit func(*frame, rows) error) error {
	f, err := s.decode(p)
	if err != nil {
		return err
	}
	var run arena.Arena
	defer run.Release()
	defer f.scratch.Release()
	if len(s.plan.unnest) == 0 {
		return visit(f, f.rows(&run, 0, f.root.Len))
	}
	for lo, step := 0, testRows; lo < f.root.Len && *quota != 0 && err == nil; {
		hi := min(lo+step, f.root.Len)
		scratch := f.scratch
		f.scratch = &run // these vectors outlive a batch
		r, failure := s.unnested(f, lo, hi)
		f.scratch = scratch
		switch {
		case errors.Is(failure, errTooManyElements) && hi-lo > 1:
			step = (hi - lo) / 2
		case failure != nil:
			err = failure
		default:
			if *quota > 0 {
				r = r.slice(0, int(min(int64(r.count()), *quota)))
				*quota -= int64(r.count())
			}
			lo, step, err = hi, min(step+step/4+1, testRows), cmp.Or(ctx.Err(), visit(f, r))
		}
		run.Release()
	}
	return err
}

// unnested returns the rows of the result that come of some stored rows.
func (s *spreadScan) unnested(f *frame, lo, hi int) (rows, error) {
	stored := f.rows(f.scratch, lo, hi)
	r, err := f.unnest(stored)
	if err != nil && hi-lo == 1 {
		err = s.blame(err, stored)
	}
	if err != nil || s.plan.where == nil {
		return r, err
	}
	verdicts, err := s.decide(f, r)
	passed := arena.Make[int32](f.scratch, len(verdicts))[:0]
	for slot, verdict := range verdicts {
		if verdict == yes {
			passed = append(passed, int32(slot))
		}
	}
	return r.take(f.scratch, passed), err
}
