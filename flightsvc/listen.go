package flightsvc

import (
	"crypto/tls"
	"errors"
	"io/fs"
	"net"
	"os"
	"syscall"

	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/flightsvc/internal/wire"
)

// security returns where to listen and how to protect it, and refuses to expose a store by accident.
func (o Options) security() (wire.Address, credentials.TransportCredentials, error) {
	if o.Listen == "" {
		o.Listen = DefaultListen
	}
	address, err := wire.ParseAddress(o.Listen)
	if err != nil {
		return address, nil, fault.Invalid.Errorf("--listen: %w", err)
	}
	address.TLS = address.TLS || o.TLSCert != "" || o.TLSKey != "" || o.ClientCA != ""
	switch guarded := address.TLS && len(o.Tokens) > 0; {
	case address.Network == "unix" && address.TLS:
		return address, nil, fault.Invalid.Errorf("a Unix socket takes no TLS: guard it with its folder's permissions, or with tokens")
	case address.Network == "tcp" && !guarded && !o.Insecure && !isLoopback(address.Target):
		return address, nil, fault.Invalid.Errorf("%s is not a loopback address, so it needs TLS (--tls-cert and --tls-key) and tokens "+
			"(--tokens-file or FLIGHTD_TOKENS); --insecure does without, and lets anyone who can connect read and change all data", address.Target)
	case !address.TLS:
		return address, insecure.NewCredentials(), nil
	}
	config, err := o.tlsConfig()
	return address, credentials.NewTLS(config), err
}

func (o Options) tlsConfig() (*tls.Config, error) {
	if o.TLSCert == "" || o.TLSKey == "" {
		return nil, fault.Invalid.Errorf("TLS needs both --tls-cert and --tls-key")
	}
	certificate, err := tls.LoadX509KeyPair(o.TLSCert, o.TLSKey)
	if err != nil {
		return nil, fault.Invalid.Errorf("--tls-cert and --tls-key: %w", err)
	}
	config := &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	if o.ClientCA != "" {
		config.ClientAuth = tls.RequireAndVerifyClientCert
		config.ClientCAs, err = wire.ReadAuthorities("--tls-client-ca", o.ClientCA)
	}
	return config, err
}

func isLoopback(hostPort string) bool {
	address, err := net.ResolveTCPAddr("tcp", hostPort)
	return err == nil && address.IP.IsLoopback()
}

func listen(address wire.Address) (net.Listener, error) {
	if address.Network == "unix" {
		removeStaleSocket(address.Target)
	}
	listener, err := net.Listen(address.Network, address.Target)
	if err != nil {
		return nil, fault.Unavailable.Errorf("%w: choose another address with --listen", err)
	}
	return listener, nil
}

// removeStaleSocket removes what a killed server left behind. If it cannot, listening says why.
func removeStaleSocket(path string) {
	if info, err := os.Lstat(path); err != nil || info.Mode().Type() != fs.ModeSocket {
		return
	}
	if conn, err := net.Dial("unix", path); err == nil {
		_ = conn.Close()
	} else if errors.Is(err, syscall.ECONNREFUSED) {
		_ = os.Remove(path)
	}
}
