package spread

import "sync"

// HeaderCache keeps parsed headers, which never change. A nil cache keeps none.
// It is safe for concurrent use.
type HeaderCache struct {
	mu       sync.Mutex
	capacity int
	size     int
	headers  map[headerKey]*Header
}

type headerKey struct {
	file   string
	offset int64
}

// NewHeaderCache returns a cache of about so many bytes, for files whose names are never reused.
func NewHeaderCache(bytes int) *HeaderCache {
	return &HeaderCache{capacity: bytes, headers: map[headerKey]*Header{}}
}

func (c *HeaderCache) get(key headerKey) *Header {
	if c == nil {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.headers[key]
}

// put evicts at random: repeated scans of more than fits would defeat eviction by age.
func (c *HeaderCache) put(key headerKey, h *Header) {
	if c == nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.headers[key] == nil {
		c.headers[key], c.size = h, c.size+h.size
	}
	for victim, old := range c.headers {
		if c.size <= c.capacity {
			break
		}
		delete(c.headers, victim)
		c.size -= old.size
	}
}
