package scan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// route is a path, made ready to follow.
type route struct {
	from  int // the vector that it starts at: 0 for the row, or 1 + an entry of unnest
	hops  []hop
	whole []hop // from the row
}

// hop is a step of a path, or the step from a struct to the map of its other keys.
type hop struct {
	query.Step
	fields *fieldSet // the key; or if rest is set, the keys that are left out
	rest   bool
}

// lists returns how many levels of lists the route puts around the values at its end.
func (r route) lists() (count int) {
	for _, h := range r.hops {
		if h.Kind == query.Each {
			count++
		}
	}
	return count
}

// site returns the site at the route's end.
func (r route) site(root site) site {
	for _, h := range r.whole {
		root = root.follow(h)
	}
	return root
}

func (s site) follow(h hop) site {
	switch {
	case h.rest:
		rest := s.without(h.fields)
		rest.chosen = s.chosen.key(h.Key)
		return rest
	case h.Kind == query.Key:
		return s.field(h.Key)
	}
	return s.element()
}

// projection returns what must be decoded to follow the route, given what is needed at its end.
func (r route) projection(end *spread.Projection) *spread.Projection {
	for _, h := range slices.Backward(r.whole) {
		switch {
		case h.rest:
		case h.Kind == query.Key:
			end = &spread.Projection{Keys: map[string]*spread.Projection{h.Key: end}}
		default:
			end = &spread.Projection{Elem: end}
		}
	}
	return end
}

// resolver makes paths into routes, and refuses those that no row has.
type resolver struct {
	root     site
	unnested map[string]route
	// unlisted is set once a path has led through keys of which the summary keeps no list.
	unlisted bool
	strict   bool // whether a key that a map never had is an error too
}

// route resolves a path. If named is set, a requested schema vouches for it.
func (r *resolver) route(path query.Path, named bool) (route, error) {
	var to route
	at, steps, open := r.root, path, named
	if len(path) > 0 && path[0].Kind == query.Key {
		if start, ok := r.unnested[path[0].Key]; ok {
			to, at, steps = route{from: start.from, whole: slices.Clip(start.whole)}, start.site(r.root), path[1:]
		}
	}
	for i, step := range steps {
		h := hop{Step: step}
		open = open || at.opaque() || !r.strict && at.keysAreData()
		sofar := path[:len(path)-len(steps)+i]
		if step.Kind != query.Key {
			if !open && !at.hasArrays() {
				return to, fault.Invalid.Errorf("no row has an array at %s, so it has no elements: name an array, or use the path as it is", sofar)
			}
		} else if err := r.key(&h, at, open, sofar); err != nil {
			return to, err
		}
		to.hops, to.whole, at = append(to.hops, h), append(to.whole, h), at.follow(h)
	}
	return to, nil
}

func (s site) hasArrays() bool {
	under := s.element()
	return s.Counts[spread.Array] > 0 || len(under.declared) > 0 || under.chosenType() != nil
}

func (r *resolver) key(h *hop, at site, open bool, sofar query.Path) error {
	h.fields = newFieldSet([]string{h.Key})
	if at.has(spread.RepeatKey(h.Key, 1)) {
		return fault.Invalid.Errorf("several fields are named %s, so no path reaches one: read what holds them, or request a schema that names each",
			append(slices.Clip(sofar), h.Step))
	}
	if at.has(h.Key) {
		return nil
	}
	if isRestName(h.Key) && !at.keysAreData() {
		if keys, rest := at.structKeys(); rest == h.Key {
			h.fields, h.rest = newFieldSet(keys), true
			return nil
		}
	}
	r.unlisted = r.unlisted || at.Rest != nil || at.opaque()
	if open || at.Rest != nil || at.chosen.key(h.Key) != nil {
		return nil
	}
	return r.unknown(at, sofar, h.Key)
}

func (r *resolver) unknown(at site, parent query.Path, key string) error {
	under := func(keys ...query.Step) string { return append(slices.Clip(parent), keys...).String() }
	known := at.keys()
	if len(parent) == 0 {
		for name := range r.unnested {
			known = append(known, name)
		}
	}
	var near []string
	for _, name := range query.Suggest(key, known) {
		near = append(near, under(query.Step{Key: name}))
	}
	for _, name := range known { // a dotted key, typed without its quotes
		if strings.HasPrefix(name, key+".") && len(near) < 3 {
			near = append(near, under(query.Step{Key: name}))
		}
	}
	if at.element().has(key) {
		near = append(near, under(query.Step{Kind: query.Each}, query.Step{Key: key}))
	}
	advice := "the dataset's schema lists the paths that there are"
	if len(near) > 0 {
		advice = "did you mean " + strings.Join(slices.Compact(near), " or ") + "?"
	}
	return fault.Invalid.Errorf("no row has the path %s: %s", under(query.Step{Key: key}), advice)
}

// at returns the choice for the end of a route, which it adds if absent.
func (c *choice) at(r route) *choice {
	for _, h := range r.whole {
		if h.Kind != query.Key {
			c.elem = cmp.Or(c.elem, new(choice))
			c = c.elem
			continue
		}
		if c.keys == nil {
			c.keys = map[string]*choice{}
		}
		c.keys[h.Key] = cmp.Or(c.keys[h.Key], new(choice))
		c = c.keys[h.Key]
	}
	return c
}
