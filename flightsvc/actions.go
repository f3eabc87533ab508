package flightsvc

import (
	"cmp"
	"context"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"github.com/apache/arrow-go/v18/arrow/flight/flightsql"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/ingest"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/store"
)

// action takes a JSON body and gives one JSON result. Flight SQL's have no run.
type action struct {
	name, help string
	run        func(s *service, ctx context.Context, body []byte) (any, error)
}

var actions = []action{
	{"ls", `List the datasets. Body: {}`, (*service).list},
	{"schema", `Give a request's schema as text. Body: a request, such as {"dataset": "events"}`, (*service).schema},
	{"stats", `Describe each path of a dataset. Body: {"dataset": NAME}`, onDataset(reading, (*store.Store).Stats)},
	{"history", `List a dataset's versions. Body: {"dataset": NAME}`, onDataset(reading, (*store.Store).History)},
	{"delete", `Delete the rows that match. Body: {"dataset": NAME, "where": PREDICATE}`, (*service).delete},
	{"drop", `Drop a dataset. Body: {"dataset": NAME}`, onDataset(writing, (*store.Store).Drop)},
	{"restore", `Make an earlier version current. Body: {"dataset": NAME, "version": N}`, (*service).restore},
	{"compact", `Merge small spreads. Body: {"dataset": NAME}, or {} for all`, (*service).compact},
	{"extensions", `List the endings of the files that a load takes from a folder. Body: {}`, (*service).extensions},
	{name: flightsql.CreatePreparedStatementActionType, help: "Flight SQL: prepare a statement."},
	{name: flightsql.ClosePreparedStatementActionType, help: "Flight SQL: close a prepared statement."},
	{name: flight.CloseSessionActionType, help: "Flight SQL: end a session. The server keeps none."},
}

func (s *service) ListActions(_ *flight.Empty, stream flight.FlightService_ListActionsServer) error {
	for _, a := range actions {
		if err := stream.Send(&flight.ActionType{Type: a.name, Description: a.help}); err != nil {
			return err
		}
	}
	return nil
}

func (s *service) DoAction(request *flight.Action, stream flight.FlightService_DoActionServer) error {
	var names []string
	for _, a := range actions {
		if names = append(names, a.name); a.name != request.GetType() {
			continue
		}
		if a.run == nil {
			return s.sql.DoAction(request, stream)
		}
		body := request.GetBody()
		if len(body) == 0 {
			body = []byte("{}")
		}
		result, err := a.run(s, stream.Context(), body)
		// Compacting all datasets can fail for some, and still tells of the others.
		if done, _ := result.([]store.Compaction); err != nil && len(done) == 0 {
			return err
		}
		return cmp.Or(err, stream.Send(&flight.Result{Body: wire.Marshal(result)}))
	}
	return fault.Unsupported.Errorf("unknown action %.80q; the actions are: %s", request.GetType(), strings.Join(names, ", "))
}

// authorized parses the body of an action on one dataset, and checks the call's access to that.
func authorized[T interface{ Name() string }](ctx context.Context, a access, body []byte) (T, error) {
	parsed, err := wire.Parse[T]("the action's body", body)
	if err == nil {
		err = authorize(ctx, a, parsed.Name())
	}
	return parsed, err
}

func onDataset[R any](a access, do func(*store.Store, context.Context, string) (R, error)) func(*service, context.Context, []byte) (any, error) {
	return func(s *service, ctx context.Context, body []byte) (any, error) {
		target, err := authorized[wire.Target](ctx, a, body)
		if err != nil {
			return nil, err
		}
		return do(s.store, ctx, target.Dataset)
	}
}

func (s *service) list(ctx context.Context, body []byte) (any, error) {
	if _, err := wire.Parse[struct{}]("the action's body", body); err != nil {
		return nil, err
	}
	datasets, err := s.store.List(ctx)
	return append([]store.Info{}, datasets...), err
}

func (*service) extensions(_ context.Context, body []byte) (any, error) {
	_, err := wire.Parse[struct{}]("the action's body", body)
	return ingest.Extensions(), err
}

func (s *service) schema(ctx context.Context, body []byte) (any, error) {
	q, err := s.describe(ctx, &flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: body})
	if err != nil {
		return nil, err
	}
	return map[string]any{"schema": query.FormatSchema(q.Schema), "version": q.Version}, nil
}

func (s *service) delete(ctx context.Context, body []byte) (any, error) {
	deletion, err := authorized[wire.Deletion](ctx, writing, body)
	if err != nil {
		return nil, err
	}
	if deletion.Where == "" {
		return nil, fault.Invalid.Errorf("delete needs a where: to remove all rows, use drop")
	}
	return s.store.Delete(ctx, deletion.Dataset, deletion.Where)
}

func (s *service) restore(ctx context.Context, body []byte) (any, error) {
	restoration, err := authorized[wire.Restoration](ctx, writing, body)
	if err != nil {
		return nil, err
	}
	if restoration.Version == nil {
		return nil, fault.Invalid.Errorf("restore needs a version: the history action lists them")
	}
	return s.store.Restore(ctx, restoration.Dataset, *restoration.Version)
}

func (s *service) compact(ctx context.Context, body []byte) (any, error) {
	target, err := wire.Parse[wire.Target]("the action's body", body)
	if err != nil {
		return nil, err
	}
	if target.Dataset == "" { // all that the token covers
		err = callOf(ctx).allow(writing)
	} else {
		err = authorize(ctx, writing, target.Dataset)
	}
	if err != nil {
		return nil, err
	}
	compactions, err := s.store.Compact(ctx, target.Dataset)
	return append([]store.Compaction{}, compactions...), err
}
