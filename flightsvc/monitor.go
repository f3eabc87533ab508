package flightsvc

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/pprof"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/flightd/flightd/fault"
)

// monitors are the HTTP listeners for metrics and profiles.
type monitors struct {
	byAddress  map[string]monitor
	metricsURL string
}

type monitor struct {
	net.Listener
	*http.ServeMux
}

func listenMonitors(o Options, metrics *metrics) (m monitors, err error) {
	m.byAddress = map[string]monitor{}
	if o.Metrics != "" {
		at, err := m.listen("--metrics", o.Metrics, o.Insecure)
		if err != nil {
			return m, err
		}
		at.Handle("GET /metrics", metrics.handler())
		m.metricsURL = "http://" + at.Addr().String() + "/metrics"
	}
	if o.Pprof != "" {
		at, err := m.listen("--pprof", o.Pprof, o.Insecure)
		if err != nil {
			for _, open := range m.byAddress {
				_ = open.Close()
			}
			return m, err
		}
		at.HandleFunc("/debug/pprof/", pprof.Index)
		at.HandleFunc("/debug/pprof/profile", pprof.Profile)
		at.HandleFunc("/debug/pprof/trace", pprof.Trace)
	}
	return m, nil
}

func (m monitors) listen(flag, address string, insecure bool) (monitor, error) {
	if open, ok := m.byAddress[address]; ok {
		return open, nil
	}
	if !insecure && !isLoopback(address) {
		return monitor{}, fault.Invalid.Errorf("%s has no TLS or tokens, so it takes a loopback address such as 127.0.0.1:9815, "+
			"not %q; --insecure allows any", flag, address)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return monitor{}, fault.Unavailable.Errorf("%s: %w", flag, err)
	}
	m.byAddress[address] = monitor{listener, http.NewServeMux()}
	return m.byAddress[address], nil
}

// serve answers until ctx ends.
func (m monitors) serve(ctx context.Context) error {
	var group errgroup.Group
	for _, at := range m.byAddress {
		server := &http.Server{Handler: at.ServeMux, ReadHeaderTimeout: 10 * time.Second}
		context.AfterFunc(ctx, func() { _ = server.Close() })
		group.Go(func() error {
			if err := server.Serve(at.Listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		})
	}
	return group.Wait()
}
