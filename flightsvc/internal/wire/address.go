package wire

import (
	"crypto/x509"
	"net"
	"os"
	"strings"

	"github.com/flightd/flightd/fault"
)

// Address is where a server listens.
type Address struct {
	Network string // tcp or unix
	Target  string // host:port, or a path
	TLS     bool
}

// ParseAddress reads a Flight location.
func ParseAddress(uri string) (Address, error) {
	scheme, target, _ := strings.Cut(uri, "://")
	switch scheme {
	case "grpc", "grpc+tcp", "grpc+tls":
		target = strings.TrimSuffix(target, "/")
		if _, port, err := net.SplitHostPort(target); err == nil && port != "" {
			return Address{Network: "tcp", Target: target, TLS: scheme == "grpc+tls"}, nil
		}
	case "grpc+unix":
		if target != "" {
			return Address{Network: "unix", Target: target}, nil
		}
	}
	return Address{}, fault.Invalid.Errorf("%q is no server address: write grpc://host:port, grpc+tls://host:port or grpc+unix:///path", uri)
}

func (a Address) String() string {
	switch {
	case a.Network == "unix":
		return "grpc+unix://" + a.Target
	case a.TLS:
		return "grpc+tls://" + a.Target
	}
	return "grpc://" + a.Target
}

// ReadAuthorities reads the certificates of a PEM file, which the given flag named.
func ReadAuthorities(flag, path string) (*x509.CertPool, error) {
	pem, err := os.ReadFile(path)
	if err != nil {
		return nil, fault.Invalid.Errorf("%s: %w", flag, err)
	}
	pool := x509.NewCertPool()
	if !pool.AppendCertsFromPEM(pem) {
		return nil, fault.Invalid.Errorf("%s: %s holds no PEM certificate", flag, path)
	}
	return pool, nil
}
