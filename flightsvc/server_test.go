package flightsvc

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/client"
)

// selfSigned writes a certificate for 127.0.0.1 and its key.
func selfSigned(t *testing.T) (certFile, keyFile string) {
	public, private, err := ed25519.GenerateKey(nil)
	template := &x509.Certificate{IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}, NotAfter: time.Now().Add(time.Hour)}
	write := func(kind string, der []byte) string {
		path := filepath.Join(t.TempDir(), "file.pem")
		return must(path, os.WriteFile(path, pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}), 0o600))
	}
	return write("CERTIFICATE", must(x509.CreateCertificate(rand.Reader, template, template, must(public, err), private))),
		write("PRIVATE KEY", must(x509.MarshalPKCS8PrivateKey(private)))
}

func TestOtherAddressesNeedTLSAndTokens(t *testing.T) {
	cert, key := selfSigned(t)
	tokens := must(ParseTokens(testTokens))
	for _, c := range []struct {
		o       Options
		allowed bool
	}{
		{Options{}, true},
		{Options{Listen: "grpc://[::1]:1"}, true},
		{Options{Listen: "grpc://:1"}, false},
		{Options{Listen: "grpc://0.0.0.0:1", Tokens: tokens}, false},
		{Options{Listen: "grpc+tls://0.0.0.0:1", TLSCert: cert, TLSKey: key}, false},
		{Options{Listen: "grpc+tls://0.0.0.0:1", Tokens: tokens}, false},
		{Options{Listen: "grpc+tls://0.0.0.0:1", TLSCert: cert, TLSKey: key, Tokens: tokens}, true},
		{Options{Listen: "grpc://0.0.0.0:1", Insecure: true}, true},
		{Options{Listen: "http://127.0.0.1:1"}, false},
	} {
		if _, _, err := c.o.security(); (err == nil) != c.allowed { // this opens no socket
			t.Errorf("%+v gave %v", c.o, err)
		}
	}
}

func TestClientCertificates(t *testing.T) {
	cert, key := selfSigned(t)
	knownCert, knownKey := selfSigned(t)
	f := start(t, Options{TLSCert: cert, TLSKey: key, ClientCA: knownCert})
	for o, allowed := range map[client.Options]bool{
		{CA: cert, Cert: knownCert, Key: knownKey}:      true,
		{CA: cert, Cert: cert, Key: key}:                false,
		{CA: cert}:                                      false,
		{CA: knownCert, Cert: knownCert, Key: knownKey}: false,
	} {
		if _, err := f.dial(o).List(t.Context()); allowed && err != nil || !allowed && !errors.Is(err, fault.Unavailable) {
			t.Errorf("%+v gave %v", o, err)
		}
	}
}

func TestUnixSocket(t *testing.T) {
	socket := filepath.Join(t.TempDir(), "s")
	stale := must(net.ListenUnix("unix", &net.UnixAddr{Name: socket}))
	stale.SetUnlinkOnClose(false)
	stale.Close()
	f := start(t, Options{Listen: "grpc+unix://" + socket})
	if _, err := Listen(f.store, Options{Listen: f.URI()}); err == nil {
		t.Error("a second server took the socket of a live one")
	}
	must(f.client.List(t.Context()))
}

func TestMetricsAndProfiles(t *testing.T) {
	fetch := func(url string) string {
		request := must(http.NewRequest(http.MethodGet, url, nil))
		request.Close = true
		response := must(http.DefaultClient.Do(request))
		defer response.Body.Close()
		return string(must(io.ReadAll(response.Body)))
	}
	for pprof, want := range map[string]string{"": "404", "127.0.0.1:0": "goroutine profile"} {
		f := start(t, Options{Metrics: "127.0.0.1:0", Pprof: pprof})
		f.load("events", twoRows)
		must(get(t.Context(), f.stock, []byte(`{"dataset": "events"}`)))
		page := fetch(f.MetricsURL()) + fetch(strings.TrimSuffix(f.MetricsURL(), "metrics")+"debug/pprof/goroutine?debug=1")
		for _, line := range []string{`flightd_calls_total{call="DoGet",code="OK"} 1`, "flightd_sent_rows_total 2", "flightd_scan_spreads_total 1", want} {
			if !strings.Contains(page, line) {
				t.Errorf("%q is missing", line)
			}
		}
	}
}

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	f := start(t, Options{}, func(s *Server) {
		s.grpc.RegisterService(&grpc.ServiceDesc{ServiceName: "test", Streams: []grpc.StreamDesc{{
			StreamName: "Panic", ServerStreams: true, Handler: func(any, grpc.ServerStream) error { panic("oops") },
		}}}, nil)
	})
	err := f.dialPlain().Invoke(t.Context(), "/test/Panic", &flight.Empty{}, &flight.Empty{})
	wantStatus(t, err, codes.Internal, "oops")
	if strings.Contains(err.Error(), "goroutine") || !strings.Contains(f.log.String(), "goroutine") {
		t.Errorf("the stack belongs in the log, not in %v", err)
	}
	must(f.client.List(t.Context()))
}

func (f *fixture) dialPlain() *grpc.ClientConn {
	conn := must(grpc.NewClient(f.address.Target, grpc.WithTransportCredentials(insecure.NewCredentials())))
	f.t.Cleanup(func() { conn.Close() })
	return conn
}

func (f *fixture) dialHealth() grpc_health_v1.HealthClient {
	return grpc_health_v1.NewHealthClient(f.dialPlain())
}

func TestStoppingLetsCallsFinish(t *testing.T) {
	f := start(t, Options{StopTimeout: time.Hour})
	watch := must(f.dialHealth().Watch(context.Background(), &grpc_health_v1.HealthCheckRequest{}))
	must(watch.Recv())
	stream := openPut(t.Context(), f, oneRow())
	await(t, "the put has begun", func() bool { return f.gate.count() == 1 })
	go f.stop()
	await(t, "new calls are refused", func() bool { return errors.Is(errorOf(f.client.List(t.Context())), fault.Unavailable) })
	must(0, stream.CloseSend())
	wantEqual(t, string(must(drain(stream, nil))[0].AppMetadata), `{"rows":1,"version":1}`)
	f.stop()
}

func TestStoppingEndsCallsThatDoNotFinish(t *testing.T) {
	f := start(t, Options{StopTimeout: time.Millisecond})
	stream := openPut(t.Context(), f, oneRow())
	await(t, "the put has begun", func() bool { return f.gate.count() == 1 })
	f.stop()
	wantStatus(t, errorOf(stream.Recv()), codes.Unavailable, "")
	wantEqual(t, startOn(t, f.folder, Options{}).lines("open"), "absent")
}
