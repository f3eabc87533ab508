package store

import (
	"bytes"
	"encoding/json"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

const (
	inferSpread = "spread"

	// ticketPrefix starts a ticket, and cannot start a request.
	ticketPrefix = `{"endpoint":`
)

var errBadTicket = fault.Invalid.Errorf("the ticket is not one that flightd gave out: get another from GetFlightInfo")

// Ticket is one endpoint of a query. It names no file and no server, so any
// process on the store can redeem it for as long as its version is kept.
type Ticket struct {
	Request  query.Request
	endpoint *endpoint // nil for a bare request
}

// endpoint is a run of the spreads that a request covers.
type endpoint struct {
	Token uint64 `json:"commit,string"`
	From  int    `json:"from"`
	To    int    `json:"to"`
}

type encodedTicket[Request any] struct {
	Endpoint *endpoint `json:"endpoint"`
	Request  Request   `json:"request"`
}

// Bytes returns what [ParseTicket] takes.
func (t Ticket) Bytes() []byte {
	var value any = encodedTicket[query.Request]{t.endpoint, t.Request}
	if t.endpoint == nil {
		value = t.Request
	}
	var data bytes.Buffer
	encoder := json.NewEncoder(&data)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // strings and numbers only
	return bytes.TrimSpace(data.Bytes())
}

// ParseTicket reads a ticket, or a request that stands in for one.
func ParseTicket(data []byte) (t Ticket, err error) {
	if !bytes.HasPrefix(data, []byte(ticketPrefix)) {
		if t.Request, err = query.ParseRequest(data); err == nil && (t.Request.Partitions > 1 || t.Request.Infer == inferSpread) {
			err = fault.Invalid.Errorf("a request with partitions or infer: spread has several endpoints: get their tickets from GetFlightInfo")
		}
		return t, err
	}
	var encoded encodedTicket[json.RawMessage]
	if len(data) > limits.RequestBytes || json.Unmarshal(data, &encoded) != nil || encoded.Endpoint == nil {
		return t, errBadTicket
	}
	t.endpoint = encoded.Endpoint
	if t.Request, err = query.ParseRequest(encoded.Request); err == nil && t.Request.Version == nil {
		err = errBadTicket
	}
	return t, err
}

// Tickets returns the query's endpoints in row order: one, unless its request asks for more.
//
// The split depends on the version, since and the number of partitions alone. So
// tasks may each ask with their own columns, and take one endpoint of the same split.
func (q *Query) Tickets() []Ticket {
	var spreads []spread.Entry
	var total, weight float64
	for _, p := range q.parts {
		for _, e := range p.Index.Spreads {
			spreads, total = append(spreads, e), total+float64(e.Weight)
		}
	}
	req := q.request
	req.Version = new(q.Version)
	var tickets []Ticket
	add := func(from, to int) { tickets = append(tickets, Ticket{req, &endpoint{q.token, from, to}}) }

	from := 0
	for i, e := range spreads {
		// An endpoint ends at the boundary nearest to its share of the weight.
		ends := i > 0 && req.Limit == nil && len(tickets)+1 < req.Partitions &&
			(req.Partitions-len(tickets) > len(spreads)-i || weight+float64(e.Weight)/2 >= total*float64(len(tickets)+1)/float64(req.Partitions))
		if req.Infer == inferSpread && e.Rows > 0 {
			add(i, i+1)
		} else if req.Infer != inferSpread && ends {
			add(from, i)
			from = i
		}
		weight += float64(e.Weight)
	}
	if req.Infer != inferSpread || len(tickets) == 0 {
		add(from, len(spreads))
	}
	return tickets
}
