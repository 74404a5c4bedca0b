package node

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"os"
	"sync"

	"github.com/rtsmeasure/rtsmeasure/rts/transport"
)

// Identity is the server's, for one run, as PEM.
type Identity struct{ Certificate, Key []byte }

// clientOptions returns those of a client, which trusts its own server alone.
func (n *node) clientOptions() (transport.Options, error) {
	options := transport.Options{Transport: n.spec.Transport, Nagle: n.spec.Nagle}
	if options.Transport == transport.Plain {
		return options, nil
	}
	options.Roots = x509.NewCertPool()
	if !options.Roots.AppendCertsFromPEM(n.spec.Identity.Certificate) {
		return options, errors.New("the server's certificate cannot be read")
	}
	return options, nil
}

// secrets are what an encrypted server keeps so that its capture can be read.
type secrets struct {
	trace *transport.Trace // nil if nothing is encrypted

	mu   sync.Mutex // TLS and DTLS log their keys independently
	keys bytes.Buffer
}

func (s *secrets) Write(line []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keys.Write(line)
}

// sessionKeys returns the keys of the handshakes so far.
func (s *secrets) sessionKeys() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.keys.String()
}

func (s *secrets) closeTrace() error {
	if s.trace == nil {
		return nil
	}
	return s.trace.Close()
}

// serverOptions returns those of a server. An encrypted one has its trace on descriptor 4.
func (n *node) serverOptions(s *secrets) (transport.Options, error) {
	options := transport.Options{Transport: n.spec.Transport, Nagle: n.spec.Nagle}
	if options.Transport == transport.Plain {
		return options, nil
	}
	certificate, err := tls.X509KeyPair(n.spec.Identity.Certificate, n.spec.Identity.Key)
	s.trace = transport.NewTrace(os.NewFile(4, "trace"))
	options.Certificate, options.KeyLog, options.Trace = &certificate, s, s.trace
	return options, err
}
