package flightsvc

import (
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"google.golang.org/grpc/codes"

	"github.com/flightd/flightd/scan"
)

// metrics name no dataset: they are served without a token.
type metrics struct {
	registry  *prometheus.Registry
	calls     *prometheus.CounterVec
	durations *prometheus.HistogramVec
	scans     []prometheus.Counter // one for each of scanFigures

	sentRows, sentBytes, storedRows, receivedBytes, evictions prometheus.Counter
}

var scanFigures = []struct {
	name, help string
	of         func(scan.Stats) int64
}{
	{"scan_read_bytes", "Bytes that scans read from storage.", func(s scan.Stats) int64 { return s.BytesRead }},
	{"scan_wanted_bytes", "Bytes that scans needed from storage.", func(s scan.Stats) int64 { return s.BytesWanted }},
	{"scan_reads", "Reads that scans issued to storage.", func(s scan.Stats) int64 { return s.Reads }},
	{"scan_ranges", "Byte ranges that scans needed.", func(s scan.Stats) int64 { return s.RangesWanted }},
	{"scan_spreads", "Spreads that scans covered, skipped or not.", func(s scan.Stats) int64 { return s.Spreads }},
	{"scan_skipped_spreads", "Spreads of which scans read no column.", func(s scan.Stats) int64 { return s.SpreadsSkipped }},
	{"scan_decoded_pages", "Pages that scans decoded.", func(s scan.Stats) int64 { return s.PagesRead }},
	{"scan_skipped_pages", "Pages that scans did not need to decode.", func(s scan.Stats) int64 { return s.PagesSkipped }},
}

func newMetrics(g *gate) *metrics {
	m := &metrics{registry: prometheus.NewRegistry()}
	add := promauto.With(prometheus.WrapRegistererWithPrefix("flightd_", m.registry))
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name + "_total", Help: help})
	}
	gauge := func(name, help string, value func() int64) {
		add.NewGaugeFunc(prometheus.GaugeOpts{Name: name, Help: help}, func() float64 { return float64(value()) })
	}
	m.calls = add.NewCounterVec(prometheus.CounterOpts{Name: "calls_total", Help: "Calls that have ended."}, []string{"call", "code"})
	m.durations = add.NewHistogramVec(prometheus.HistogramOpts{
		Name: "call_seconds", Help: "How long calls took.", Buckets: prometheus.ExponentialBuckets(0.00025, 4, 11),
	}, []string{"call"})
	for _, figure := range scanFigures {
		m.scans = append(m.scans, counter(figure.name, figure.help))
	}
	m.sentRows = counter("sent_rows", "Rows sent to clients.")
	m.sentBytes = counter("sent_bytes", "Bytes of Arrow buffers sent to clients.")
	m.storedRows = counter("stored_rows", "Rows that puts committed.")
	m.receivedBytes = counter("received_bytes", "Bytes that puts received.")
	m.evictions = counter("stalled_calls", "Calls ended because they stood still while others waited.")
	gauge("active_calls", "Calls under way.", func() int64 { return int64(g.count()) })
	gauge("memory_used_bytes", "Bytes of the memory budget on loan.", g.memory.Used)
	gauge("memory_wanted_bytes", "Bytes of the memory budget that calls wait for.", g.memory.Wanted)
	return m
}

func (m *metrics) countCall(name string, code codes.Code, took time.Duration) {
	m.calls.WithLabelValues(name, code.String()).Inc()
	m.durations.WithLabelValues(name).Observe(took.Seconds())
}

func (m *metrics) countScan(stats scan.Stats) {
	for i, figure := range scanFigures {
		m.scans[i].Add(float64(figure.of(stats)))
	}
}

func (m *metrics) handler() http.Handler {
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{})
}
