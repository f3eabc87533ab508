package main

import (
	"crypto/x509"
	"encoding/pem"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

// scriptCommands are what the scripts have beyond testscript's own.
var scriptCommands = map[string]func(ts *testscript.TestScript, negated bool, args []string){
	// await FILE REGEXP [VARIABLE] waits for a match in a file, and keeps it in the variable.
	"await": func(ts *testscript.TestScript, _ bool, args []string) {
		pattern := regexp.MustCompile(args[1])
		for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
			content, _ := os.ReadFile(ts.MkAbs(args[0]))
			if match := pattern.Find(content); match != nil {
				if len(args) > 2 {
					ts.Setenv(args[2], string(match))
				}
				return
			}
		}
		ts.Fatalf("%s never matched %s", args[0], args[1])
	},

	// get URL prints a page.
	"get": func(ts *testscript.TestScript, _ bool, args []string) {
		response, err := http.Get(args[0])
		ts.Check(err)
		defer response.Body.Close()
		_, err = io.Copy(ts.Stdout(), response.Body)
		ts.Check(err)
	},

	// certificate writes cert.pem and key.pem: the self-signed pair that httptest has for 127.0.0.1.
	"certificate": func(ts *testscript.TestScript, _ bool, _ []string) {
		server := httptest.NewTLSServer(nil)
		defer server.Close()
		key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
		ts.Check(err)
		ts.Check(os.WriteFile(ts.MkAbs("key.pem"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}), 0o600))
		ts.Check(os.WriteFile(ts.MkAbs("cert.pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600))
	},

	// damage GLOB flips a byte in the middle of the one file that matches.
	"damage": func(ts *testscript.TestScript, _ bool, args []string) {
		names, _ := filepath.Glob(ts.MkAbs(args[0]))
		if len(names) != 1 {
			ts.Fatalf("%s matches %v", args[0], names)
		}
		content := []byte(ts.ReadFile(names[0]))
		content[len(content)/2] ^= 0xff
		ts.Check(os.Remove(names[0]))
		ts.Check(os.WriteFile(names[0], content, 0o600))
	},
}
