package spread

// Projection says which paths to decode. The values of a path that it reaches are
// always decoded; what is under them only as it says. Nil reaches nothing.
type Projection struct {
	Whole bool // all that is under the path
	Keys  map[string]*Projection
	Any   *Projection // under every key
	Elem  *Projection
}

// Everything projects a whole tree.
var Everything = &Projection{Whole: true}

// Union returns what either reaches. It changes neither.
func (p *Projection) Union(other *Projection) *Projection {
	switch {
	case p == nil || other != nil && other.Whole:
		return other
	case other == nil || p.Whole:
		return p
	}
	both := &Projection{Any: p.Any.Union(other.Any), Elem: p.Elem.Union(other.Elem), Keys: map[string]*Projection{}}
	for _, keys := range []map[string]*Projection{p.Keys, other.Keys} {
		for key, under := range keys {
			both.Keys[key] = both.Keys[key].Union(under)
		}
	}
	return both
}

// child returns the projection of child i of o.
func (p *Projection) child(o *Outline, i int) *Projection {
	if p.Whole || o.opaque {
		return Everything
	}
	return p.Keys[string(o.names.Entry(i))].Union(p.Any)
}

// rest returns the projection of o.Rest, which holds all keys that have no node of their own.
func (p *Projection) rest(o *Outline) *Projection {
	if o.Rest == nil {
		return nil
	}
	if p.Whole {
		return p
	}
	under := p.Any
	for key, wanted := range p.Keys {
		if o.childIndex(key) < 0 {
			under = under.Union(wanted)
		}
	}
	return under
}

// elem returns the projection of o.Elem.
func (p *Projection) elem(o *Outline) *Projection {
	switch {
	case o.Elem == nil:
		return nil
	case p.Whole || o.kinds.Has(Coded):
		return p
	case p.Any != nil: // these arrays may be the entries of a map
		return Everything
	}
	return p.Elem
}

// Walk calls visit for each node under o that p reaches.
func (p *Projection) Walk(o *Outline, visit func(*Outline)) {
	if p == nil {
		return
	}
	visit(o)
	for i, child := range o.Children {
		p.child(o, i).Walk(child, visit)
	}
	p.rest(o).Walk(o.Rest, visit)
	p.elem(o).Walk(o.Elem, visit)
}

// Weight estimates the bytes of a spread that p decodes to, by their share of its values.
func (p *Projection) Weight(h *Header) int {
	var reached int64
	p.Walk(h.Root, func(o *Outline) { reached += int64(o.Len) })
	return int(h.Weight * reached / max(h.values, 1))
}
