package flightsvc

import (
	"bytes"
	"encoding/json"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/store"
)

func (s *service) DoPut(stream flight.FlightService_DoPutServer) error {
	in, descriptor, err := openUpload(stream.Context())
	defer func() { s.metrics.receivedBytes.Add(float64(in.received)) }()
	if err != nil {
		return err
	}
	if isSQL(descriptor.GetCmd()) {
		return s.putSQL(stream, in, descriptor.GetCmd())
	}
	w, err := writeOf(descriptor)
	if err != nil {
		return err
	}
	if w.ReturnBadRows {
		w.BadRows = rejectedRows{stream}
	}
	result, err := s.put(in, w)
	if err != nil {
		return err
	}
	return stream.Send(&flight.PutResult{AppMetadata: wire.Marshal(result)})
}

func writeOf(descriptor *flight.FlightDescriptor) (w wire.Write, err error) {
	if descriptor.GetType() != flight.DescriptorCMD {
		w.Dataset, err = datasetAt(descriptor)
		return w, err
	}
	switch w, err = wire.Parse[wire.Write]("a write", descriptor.GetCmd()); {
	case err != nil:
		return w, err
	case w.Commit != "" && w.Commit != wire.Explicit:
		return w, fault.Invalid.Errorf(`commit is %.80q, but must be "explicit" or left out`, w.Commit)
	case w.Mode == store.Replace && w.Commit != wire.Explicit:
		return w, fault.Invalid.Errorf(`replace needs "commit": "explicit" and a last app metadata message "commit", ` +
			`so that a client that fails midway cannot replace a dataset with part of its rows`)
	}
	return w, nil
}

// put loads the rest of an upload as one commit.
func (s *service) put(in *upload, w wire.Write) (result wire.PutResult, err error) {
	if err := authorize(in.ctx, writing, w.Dataset); err != nil {
		return result, err
	}
	write, err := s.store.Begin(in.ctx, w.Dataset, w.WriteOptions)
	if err != nil {
		return result, err
	}
	defer write.Abort()
	report, err := load(in, w, write)
	if err != nil {
		return result, err
	}
	if result.WriteResult, err = write.Commit(); err != nil || result.Duplicate {
		return result, err
	}
	result.BadRowCount, result.Notes, in.call.rows = report.BadRows, report.Notes, result.Rows
	if w.Files {
		result.StoredBytes = result.Bytes
	}
	s.metrics.storedRows.Add(float64(result.Rows))
	return result, nil
}

func load(in *upload, w wire.Write, sink ingest.Sink) (ingest.Report, error) {
	loader, err := ingest.NewLoader(in.ctx, sink, w.Options)
	if err != nil {
		return ingest.Report{}, err
	}
	defer loader.Close()
	if w.Files || w.Format != "" && !strings.EqualFold(w.Format, "arrow") {
		err = loadFiles(in, loader, w.Commit == wire.Explicit)
	} else {
		err = loadBatches(in, loader)
	}
	if err == nil && w.Commit == wire.Explicit && !in.confirmed {
		err = errUnconfirmed
	}
	if err != nil {
		return ingest.Report{}, err
	}
	return loader.Finish()
}

var errUnconfirmed = fault.Invalid.Errorf(`nothing was stored: the stream ended, but its last message was not the app metadata "commit"`)

func loadBatches(in *upload, loader *ingest.Loader) error {
	return in.each(func(m message) error {
		switch {
		case m.schema != nil:
			return loader.Schema(m.schema)
		case m.batch != nil:
			return loader.Batch(m.batch)
		}
		return nil
	})
}

// rejectedRows sends the JSON lines that describe bad rows back to the client.
type rejectedRows struct {
	stream flight.FlightService_DoPutServer
}

func (r rejectedRows) Write(lines []byte) (int, error) {
	var rejected wire.Rejected
	for line := range bytes.Lines(lines) {
		rejected.Lines = append(rejected.Lines, line)
	}
	var reply bytes.Buffer
	encoder := json.NewEncoder(&reply)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(rejected); err != nil {
		return 0, err
	}
	return len(lines), r.stream.Send(&flight.PutResult{AppMetadata: reply.Bytes()})
}
