// Package client talks to a flightd server. Its methods mirror those of [store.Store],
// and its errors have the [fault] kinds that they had on the server.
package client

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"io"
	"math"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/flight"
	pb "github.com/apache/arrow-go/v18/arrow/flight/gen/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
	"github.com/flightd/flightd/store"
)

// Options say how to prove who the client and the server are.
type Options struct {
	Token string
	// CA names a PEM file of the authorities to trust, in place of the system's.
	CA string
	// Cert and Key name the PEM files of a client certificate.
	Cert, Key string
}

// Client is a connection to a server. It is safe for concurrent use.
type Client struct {
	uri    string
	conn   *grpc.ClientConn
	flight pb.FlightServiceClient
}

// IsURI reports whether a location names a server, not a store.
func IsURI(location string) bool {
	scheme, _, found := strings.Cut(location, "://")
	return found && (scheme == "grpc" || strings.HasPrefix(scheme, "grpc+"))
}

// Dial returns a client of grpc://host:port, grpc+tls://host:port or grpc+unix:///path. It connects at the first call.
func Dial(uri string, o Options) (*Client, error) {
	address, err := wire.ParseAddress(uri)
	if err != nil {
		return nil, err
	}
	security, err := o.credentials(address)
	if err != nil {
		return nil, err
	}
	target := "passthrough:///" + address.Target
	if address.Network == "unix" {
		target = "unix:" + address.Target
	}
	conn, err := grpc.NewClient(target,
		grpc.WithTransportCredentials(security),
		grpc.WithPerRPCCredentials(bearer(o.Token)),
		grpc.WithDefaultCallOptions(grpc.ForceCodecV2(wire.NewCodec()), grpc.MaxCallRecvMsgSize(math.MaxInt32)),
		grpc.WithWriteBufferSize(512<<10),
		grpc.WithReadBufferSize(256<<10),
		grpc.WithStaticStreamWindowSize(8<<20),
		grpc.WithStaticConnWindowSize(32<<20),
	)
	if err != nil {
		return nil, fault.Invalid.Errorf("%s: %w", uri, err)
	}
	return &Client{uri: uri, conn: conn, flight: pb.NewFlightServiceClient(conn)}, nil
}

func (o Options) credentials(address wire.Address) (_ credentials.TransportCredentials, err error) {
	if !address.TLS {
		if o.CA != "" || o.Cert != "" || o.Key != "" {
			return nil, fault.Invalid.Errorf("%s has no TLS, so the --tls options would do nothing: write grpc+tls://host:port", address)
		}
		return insecure.NewCredentials(), nil
	}
	config := new(tls.Config)
	if o.Cert != "" || o.Key != "" {
		certificate, err := tls.LoadX509KeyPair(o.Cert, o.Key)
		if err != nil {
			return nil, fault.Invalid.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config.Certificates = []tls.Certificate{certificate}
	}
	if o.CA != "" {
		config.RootCAs, err = wire.ReadAuthorities("--tls-ca", o.CA)
	}
	return credentials.NewTLS(config), err
}

type bearer string

func (b bearer) RequireTransportSecurity() bool { return false }

func (b bearer) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	if b == "" {
		return nil, nil
	}
	return map[string]string{"authorization": "Bearer " + string(b)}, nil
}

// Close ends the connection and its calls.
func (c *Client) Close() error { return c.conn.Close() }

// explain turns a status into an error of its kind.
func (c *Client) explain(err error) error {
	if err = wire.Error(err); fault.KindOf(err) != fault.Unavailable {
		return err
	}
	if cause, ok := strings.CutPrefix(err.Error(), "connection error: desc = "); ok {
		advice := "check that flightd serve runs there, and that both sides agree on TLS"
		if strings.Contains(cause, "unknown authority") {
			advice = "give its certificate, or that of its authority, with --tls-ca"
		}
		return fault.Unavailable.Errorf("cannot reach %s (%s): %s", c.uri, strings.TrimPrefix(strings.Trim(cause, `"`), "transport: "), advice)
	}
	if strings.Contains(err.Error(), "error reading from server") {
		return fault.Unavailable.Errorf("lost the connection to %s (%w): try again once the server is back; "+
			"a read is incomplete, and a write is stored whole or not at all, as `flightd history` shows", c.uri, err)
	}
	return fault.Unavailable.Errorf("%s: %w", c.uri, err)
}

func act[R any](ctx context.Context, c *Client, action string, body any) (result R, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	stream, err := c.flight.DoAction(ctx, &flight.Action{Type: action, Body: wire.Marshal(body)})
	if err != nil {
		return result, c.explain(err)
	}
	reply, err := stream.Recv()
	if err != nil {
		return result, c.explain(err)
	}
	if err := json.Unmarshal(reply.GetBody(), &result); err != nil {
		return result, err
	}
	if _, err := stream.Recv(); err != nil && !errors.Is(err, io.EOF) { // it was done only in part
		return result, c.explain(err)
	}
	return result, nil
}

// List returns the datasets that the token covers. For their schemas, use [Client.Query].
func (c *Client) List(ctx context.Context) ([]store.Info, error) {
	return act[[]store.Info](ctx, c, "ls", struct{}{})
}

// Stats is [store.Store.Stats].
func (c *Client) Stats(ctx context.Context, dataset string) (store.Stats, error) {
	return act[store.Stats](ctx, c, "stats", wire.Target{Dataset: dataset})
}

// History is [store.Store.History].
func (c *Client) History(ctx context.Context, dataset string) ([]store.Version, error) {
	return act[[]store.Version](ctx, c, "history", wire.Target{Dataset: dataset})
}

// Delete is [store.Store.Delete].
func (c *Client) Delete(ctx context.Context, dataset, where string) (store.Change, error) {
	return act[store.Change](ctx, c, "delete", wire.Deletion{Target: wire.Target{Dataset: dataset}, Where: where})
}

// Drop is [store.Store.Drop].
func (c *Client) Drop(ctx context.Context, dataset string) (store.Change, error) {
	return act[store.Change](ctx, c, "drop", wire.Target{Dataset: dataset})
}

// Restore is [store.Store.Restore].
func (c *Client) Restore(ctx context.Context, dataset string, version int64) (store.Change, error) {
	return act[store.Change](ctx, c, "restore", wire.Restoration{Target: wire.Target{Dataset: dataset}, Version: &version})
}

// Compact is [store.Store.Compact].
func (c *Client) Compact(ctx context.Context, dataset string) ([]store.Compaction, error) {
	return act[[]store.Compaction](ctx, c, "compact", wire.Target{Dataset: dataset})
}
