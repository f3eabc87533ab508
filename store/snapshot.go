package store

import (
	"errors"
	"slices"
	"sync"

	"github.com/flightd/flightd/scan"
	"github.com/flightd/flightd/spread"
)

// snapshot is one version of a dataset. It never changes.
type snapshot struct {
	state
	files []*file // in row order
	tally *tally
}

// nothing is the version before the first.
func nothing() *snapshot { return &snapshot{tally: &tally{}} }

var errBrokenChain = errors.New("it does not follow from the commit before it")

// apply returns the version that r makes of s. An append extends s.files in place,
// to keep its cost constant, so a snapshot may have one successor only: see fork.
func (s *snapshot) apply(r *record) (*snapshot, error) {
	if r.op != opCheckpoint && (r.version != s.version+1 || r.parent != s.token) {
		return nil, errBrokenChain
	}
	next := &snapshot{state: r.state, files: s.files, tally: s.tally}
	if len(r.edits) == 1 && r.edits[0].at == len(s.files) && r.edits[0].drop == 0 {
		next.files = append(s.files, r.edits[0].files...)
	} else if len(r.edits) > 0 {
		next.files = nil
		done := 0
		for _, e := range r.edits {
			if e.at < done || e.drop > len(s.files)-e.at {
				return nil, errBrokenChain
			}
			next.files, done = append(append(next.files, s.files[done:e.at]...), e.files...), e.at+e.drop
		}
		next.files = append(next.files, s.files[done:]...)
	}
	switch r.op {
	case opAppend:
		next.tally = &tally{before: s.tally, encoded: r.summary}
	case opCompact, opCollect:
	default:
		next.tally = &tally{encoded: r.summary}
	}
	return next, nil
}

// fork returns a copy of s that can have a successor of its own.
func (s *snapshot) fork() *snapshot { return &snapshot{s.state, slices.Clip(s.files), s.tally} }

// asCheckpoint returns the record that makes s out of nothing.
func (s *snapshot) asCheckpoint() (*record, error) {
	summary, err := s.tally.encode()
	return &record{entry: entry{state: s.state, op: opCheckpoint}, edits: []edit{{files: s.files}}, summary: summary}, err
}

// tally is a version's summary, merged only when somebody asks: a writer seldom does.
// It also keeps the plans compiled against it.
type tally struct {
	mu      sync.Mutex
	before  *tally // with encoded, what summary is yet to be made of
	encoded []byte
	summary *spread.Summary

	plans memo[string, *scan.Plan] // by request
}

// get returns the summary, which must not be changed.
func (t *tally) get() (*spread.Summary, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.summary != nil {
		return t.summary, nil
	}
	var total *spread.Summary
	pending := [][]byte{t.encoded}
	for link := t.before; link != nil; {
		link.mu.Lock()
		summary, encoded, before := link.summary, link.encoded, link.before
		link.mu.Unlock()
		if link = before; summary != nil {
			total = summary.Clone()
		} else {
			pending = append(pending, encoded)
		}
	}
	for _, encoded := range slices.Backward(pending) {
		if len(encoded) == 0 {
			continue
		}
		part := new(spread.Summary)
		if err := part.UnmarshalBinary(encoded); err != nil {
			return nil, err
		}
		if total == nil {
			total = part
		} else {
			total.Merge(part)
		}
	}
	if total == nil {
		total = new(spread.Summary)
	}
	t.summary, t.before, t.encoded = total, nil, nil
	return total, nil
}

func (t *tally) encode() ([]byte, error) {
	summary, err := t.get()
	if err != nil {
		return nil, err
	}
	return summary.MarshalBinary()
}
