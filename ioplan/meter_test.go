package ioplan

import (
	"testing"
	"time"
)

func TestMeterFollowsTheDevice(t *testing.T) {
	var m meter
	m.start(false)
	for _, device := range []estimate{{30e-3, 50e6}, {100e-6, 500e6}, {2e-6, 5e9}} {
		for i := range 2000 {
			size := int64(1) << (8 + i%17)
			took := device.latency + float64(size)/device.bandwidth
			if i%3 == 0 {
				took += 0.05 // descheduled
			}
			m.observe(size, time.Duration(took*1e9))
		}
		e := m.estimate.Load()
		if e.slow() != device.slow() || e.gap() < device.gap()/2 || e.gap() > device.breakEven() {
			t.Errorf("took %v for %v", *e, device)
		}
	}
}
