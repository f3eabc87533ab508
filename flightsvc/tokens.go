package flightsvc

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"path"
	"slices"
	"strings"

	"google.golang.org/grpc/metadata"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/store"
)

const shortestSecret = 8

// Token says what the bearer of a secret may do. It keeps only a hash of the secret.
type Token struct {
	hash     [sha256.Size]byte
	number   int // its place in the list, which stands for it in logs
	write    bool
	datasets []string // patterns; none means all
}

// anyone is the token of a server that has none.
var anyone = &Token{write: true}

// ParseTokens reads tokens, one a line or separated by semicolons:
//
//	SECRET read|write [DATASET ...]   # a comment
//
// A * in a dataset's name matches any text. Errors never quote the input.
func ParseTokens(text string) ([]Token, error) {
	var tokens []Token
	for line := range strings.Lines(strings.TrimPrefix(text, "\uFEFF")) {
		line, _, _ = strings.Cut(strings.ReplaceAll(" "+line, "\t", " "), " #")
		for entry := range strings.SplitSeq(line, ";") {
			if words := strings.Fields(entry); len(words) > 0 {
				token, problem := parseToken(words, tokens)
				if problem != "" {
					return nil, fault.Invalid.Errorf("token %d %s; write each as: SECRET read|write [DATASET ...]", len(tokens)+1, problem)
				}
				tokens = append(tokens, token)
			}
		}
	}
	if len(tokens) == 0 && text != "" {
		return nil, fault.Invalid.Errorf("the list of tokens holds none; write each as: SECRET read|write [DATASET ...]")
	}
	return tokens, nil
}

func parseToken(words []string, earlier []Token) (t Token, problem string) {
	t = Token{hash: sha256.Sum256([]byte(words[0])), number: len(earlier) + 1}
	switch {
	case len(words[0]) < shortestSecret || strings.ContainsFunc(words[0], func(r rune) bool { return r < '!' || r > '~' }):
		return t, "needs a secret of at least 8 ASCII characters, such as openssl rand -hex 16 prints"
	case len(words) < 2 || words[1] != "read" && words[1] != "write":
		return t, "needs read or write after its secret"
	case slices.ContainsFunc(earlier, func(other Token) bool { return other.hash == t.hash }):
		return t, "has the secret of an earlier one"
	}
	t.write, t.datasets = words[1] == "write", words[2:]
	for _, pattern := range t.datasets {
		if store.CheckName(strings.ReplaceAll(pattern, "*", "x")) != nil {
			return t, "lists something that is no dataset's name"
		}
	}
	return t, ""
}

// authenticate returns the token that a call presents.
func authenticate(ctx context.Context, tokens []Token) (*Token, error) {
	if len(tokens) == 0 {
		return anyone, nil
	}
	secret := presentedSecret(ctx)
	if secret == "" {
		return nil, fault.Unauthenticated.Errorf("this server needs a token: give --token, or send the header authorization: Bearer TOKEN")
	}
	var found *Token
	hash := sha256.Sum256([]byte(secret))
	for i := range tokens {
		if subtle.ConstantTimeCompare(hash[:], tokens[i].hash[:]) == 1 {
			found = &tokens[i]
		}
	}
	if found == nil {
		return nil, fault.Unauthenticated.Errorf("the server does not know this token: ask its operator for one")
	}
	return found, nil
}

// presentedSecret returns a call's bearer token, or the password of its basic authentication.
func presentedSecret(ctx context.Context) string {
	for _, header := range metadata.ValueFromIncomingContext(ctx, "authorization") {
		switch scheme, value, _ := strings.Cut(header, " "); strings.ToLower(scheme) {
		case "bearer":
			return strings.TrimSpace(value)
		case "basic":
			decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(value, "= "))
			_, password, _ := strings.Cut(string(decoded), ":")
			return password
		}
	}
	return ""
}

func (t *Token) covers(dataset string) bool {
	return len(t.datasets) == 0 || slices.ContainsFunc(t.datasets, func(pattern string) bool {
		matched, _ := path.Match(pattern, dataset)
		return matched
	})
}

// access is what a call does to a dataset.
type access bool

const (
	reading access = false
	writing access = true
)

// authorize checks that the call may read or write a dataset. The answer does not show whether that exists.
func authorize(ctx context.Context, a access, dataset string) error {
	c := callOf(ctx)
	if err := store.CheckName(dataset); err != nil {
		return err
	}
	if c.dataset = dataset; !c.token.covers(dataset) {
		return fault.Denied.Errorf("this token does not cover the dataset %q", dataset)
	}
	return c.allow(a)
}

func (c *call) allow(a access) error {
	if c.access = a; a == writing && !c.token.write {
		return fault.Denied.Errorf("this token is read-only: use one that may write")
	}
	return nil
}
