package store

import (
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
)

const minioUser, minioPassword = "flightd", "flightd-test"

var stopMinio = func() {}

func TestMain(m *testing.M) {
	defer func() { stopMinio() }()
	m.Run()
}

// minio starts a server with one bucket, the first time that it is asked for.
var minio = sync.OnceValue(func() *url.URL {
	folder := must(os.MkdirTemp("", "flightd-minio"))
	must(0, os.MkdirAll(filepath.Join(folder, "data", "bucket"), 0o777))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	address := listener.Addr().String()
	must(0, listener.Close())
	server := exec.Command("minio", "server", "--quiet", "--address", address, "--certs-dir", folder, filepath.Join(folder, "data"))
	server.Env = append(os.Environ(), "MINIO_ROOT_USER="+minioUser, "MINIO_ROOT_PASSWORD="+minioPassword, "MINIO_BROWSER=off", "MINIO_UPDATE=off")
	must(0, server.Start())
	stopMinio = func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		_ = os.RemoveAll(folder)
	}
	for range 1200 {
		if response, err := http.Get("http://" + address + "/minio/health/cluster"); err == nil {
			if response.Body.Close(); response.StatusCode == http.StatusOK {
				return &url.URL{Scheme: "http", Host: address}
			}
		}
		time.Sleep(50 * time.Millisecond)
	}
	stopMinio()
	log.Fatal("minio did not start")
	return nil
})

// tamper stands between the store and S3.
type tamper func(w http.ResponseWriter, r *http.Request, s3 http.Handler)

var prefixes atomic.Int64

// s3Location returns an empty store, and points the AWS configuration at its server.
func s3Location(t *testing.T, between tamper) string {
	if _, err := exec.LookPath("minio"); err != nil {
		t.Skip("minio is not on PATH: install minio-server from conda-forge to test S3")
	}
	endpoint := minio().String()
	if between != nil {
		s3 := httputil.NewSingleHostReverseProxy(minio())
		s3.ErrorLog = log.New(io.Discard, "", 0) // of requests that the store gave up
		proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { between(w, r, s3) }))
		t.Cleanup(proxy.Close)
		endpoint = proxy.URL
	}
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL": endpoint, "AWS_ENDPOINT_URL_S3": endpoint, "AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": "us-east-1",
		"AWS_ACCESS_KEY_ID": minioUser, "AWS_SECRET_ACCESS_KEY": minioPassword, "AWS_SESSION_TOKEN": "",
		"AWS_PROFILE": "", "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
	return fmt.Sprint("s3://bucket/stores/", prefixes.Add(1))
}

func TestTwoServersOnABucketThatLosesReplies(t *testing.T) {
	var puts, gets atomic.Int64
	location := s3Location(t, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		switch put := r.Method == http.MethodPut; {
		case put && puts.Add(1)%9 == 0:
			s3.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		case put && strings.Contains(r.URL.Path, commits.suffix) && puts.Load()%13 == 0:
			http.Error(w, "<Error><Code>ConditionalRequestConflict</Code></Error>", http.StatusConflict)
		case r.Header.Get("Range") != "" && gets.Add(1)%20 == 0: // the body breaks off
			reply := httptest.NewRecorder()
			s3.ServeHTTP(reply, r)
			w.Header().Set("Content-Length", fmt.Sprint(reply.Body.Len()))
			w.WriteHeader(reply.Code)
			_, _ = w.Write(reply.Body.Next(1))
		default:
			s3.ServeHTTP(w, r)
		}
	})
	var servers errgroup.Group
	for i := range 2 {
		s := openAt(t, location)
		servers.Go(func() error { return race(s, i*racerRows) })
	}
	check(t, servers.Wait())
	wantEveryRowOnce(t, openAt(t, location), 2)
}

func TestServerThatIgnoresConditionsIsRefused(t *testing.T) {
	s := openAt(t, s3Location(t, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if r.Method != http.MethodPut {
			s3.ServeHTTP(w, r)
		} else if !strings.HasSuffix(r.URL.Path, "probe") {
			t.Error("wrote", r.URL.Path)
		}
	}))
	wantError(t, putOnce(1)(s), fault.Unsupported, "If-None-Match")
	wantError(t, putOnce(1, 2)(s), fault.Unsupported, "If-None-Match")
}

func TestS3GoesAwayAndComesBack(t *testing.T) {
	var away atomic.Bool
	location := s3Location(t, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		if away.Load() {
			panic(http.ErrAbortHandler)
		}
		s3.ServeHTTP(w, r)
	})
	s := openAt(t, location)
	put(s, 1)
	away.Store(true)
	wantError(t, putOnce(2)(s), fault.Unavailable, "try again")
	away.Store(false)
	check(t, putOnce(2)(s))
	wantRows(t, s, query.Request{}, 1, 2)

	wantError(t, failure(openAt(t, "s3://no-bucket").List(ctx)), fault.Conflict, "does not exist")
	t.Setenv("AWS_SECRET_ACCESS_KEY", "mistyped")
	wantError(t, failure(readAll(openAt(t, location))), fault.Conflict, "credentials")
}

func TestWritesToS3ShareAnAllowance(t *testing.T) {
	s := openAt(t, s3Location(t, nil))
	allowance := 2 * seal(row(1)).Entry.Size
	s.unsent = semaphore.NewWeighted(allowance)
	wantUploaded := func(want int) {
		t.Helper()
		if got := must(s.backend.List(ctx, "d.dataset/data", "", 0)); len(got) != want {
			t.Fatalf("%d files are uploaded, want %d", len(got), want)
		}
	}
	idle := must(begin(s, "d", WriteOptions{}, rowsOf(1, 1)...))
	wantUploaded(0)
	crowded := must(begin(s, "d", WriteOptions{}, rowsOf(2, 3)...)) // it neither holds its rows nor waits for the other
	wantUploaded(2)
	must(crowded.Commit())
	idle.Abort()
	put(s, 1, 1, 1, 1, 1)
	wantRows(t, s, query.Request{}, 2, 3, 1, 1, 1, 1, 1)
	if !s.unsent.TryAcquire(allowance) {
		t.Fatal("some of the allowance was never returned")
	}
}

func TestReadsOfS3NeedFewRequests(t *testing.T) {
	var requests atomic.Int64
	location := s3Location(t, func(w http.ResponseWriter, r *http.Request, s3 http.Handler) {
		requests.Add(1)
		s3.ServeHTTP(w, r)
	})
	put(openAt(t, location), 1, 2)
	s := openAt(t, location)
	requests.Store(0)
	q := must(s.Query(ctx, query.Request{Dataset: "d", Lines: true}))
	planning := requests.Swap(0) // the head and the listing, side by side
	must(drain(q, nil))
	requests.Store(0)
	wantRows(t, s, query.Request{}, 1, 2)
	if warm := requests.Load(); planning != 2 || warm != 1 {
		t.Fatalf("%d requests to plan, and %d to read again", planning, warm)
	}
}
