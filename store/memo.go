package store

import "sync"

// memo remembers a bounded number of values. The zero value is empty.
type memo[K comparable, V any] struct {
	mu     sync.Mutex
	values map[K]V
}

// get returns the value of key, making it if need be. Past limit values it forgets
// one at random. Racing callers may each make a value, but all get the same one.
func (m *memo[K, V]) get(key K, limit int, create func() (V, error)) (V, error) {
	m.mu.Lock()
	value, ok := m.values[key]
	m.mu.Unlock()
	if ok {
		return value, nil
	}
	value, err := create()
	if err != nil {
		return value, err
	}

	m.mu.Lock()
	defer m.mu.Unlock()
	if first, ok := m.values[key]; ok {
		return first, nil
	}
	for victim := range m.values {
		if len(m.values) < limit {
			break
		}
		delete(m.values, victim)
	}
	if m.values == nil {
		m.values = map[K]V{}
	}
	m.values[key] = value
	return value, nil
}

func (m *memo[K, V]) forget() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values = nil
}
