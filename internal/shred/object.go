package shred

import (
	"bytes"
	"fmt"

	"github.com/flightd/flightd/internal/limits"
	"github.com/flightd/flightd/spread"
)

// path is what the parser remembers of one node.
type path struct {
	node       *spread.Node
	keys       []key // by id
	first      int32 // the key that the last object began with
	objects    uint32
	elem, rest *path
}

// key is what the parser remembers of one key of a node.
type key struct {
	// The first 16 bytes of the name and its closing quote. A name that needs
	// escapes has a head that nothing matches: it has bits outside its mask.
	head, mask [2]uint64
	size       int32  // of the name
	follower   int32  // the key that last came next
	object     uint32 // the last to have this key
	values     *path
}

// object appends the object at i to p, and returns its end.
func (s *Shredder) object(p *path, i int) int {
	if s.depth++; s.depth > limits.Nesting {
		return s.tooDeep(i)
	}
	base := len(s.pending)
	p.objects++
	c, i := next(s.text, i+1)
	if c != '}' {
		i = s.members(p, i, base)
	}
	if s.depth == 1 && len(s.extraKeys) > 0 && i != failed {
		i = s.addExtra(p, i, base)
	}
	keys := s.pending[base:]
	s.pending = s.pending[:base]
	if i == failed {
		for _, id := range keys {
			p.node.Child(id).Pop()
		}
		return failed
	}
	p.node.AppendObject(keys)
	s.depth--
	return i + 1
}

// members appends the values of an object that is not empty, and returns where its closing brace is.
func (s *Shredder) members(p *path, i, base int) int {
	text := s.text
	previous, id := int32(-1), p.first
	for {
		var k *key
		if int(id) < len(p.keys) && len(text)-i > 17 {
			k = &p.keys[id]
			if text[i] == '"' && load(text, i+1)&k.mask[0] == k.head[0] && load(text, i+9)&k.mask[1] == k.head[1] &&
				(k.size < 16 || hasName(text[i+1:], p.node.Keys.Entry(int(id)))) {
				i += int(k.size) + 2
			} else {
				k = nil
			}
		}
		if k == nil {
			if id, i = s.lookUp(p, i, base); i == failed {
				return failed
			}
			if k = &p.keys[id]; previous < 0 {
				p.first = id
			} else {
				p.keys[previous].follower = id
			}
		}
		if k.object == p.objects {
			s.repeats = true
		}
		k.object = p.objects

		if uint(i) >= uint(len(text)) || text[i] != ':' {
			var c byte
			if c, i = nextAfterSpace(text, i); c != ':' {
				return s.expected("':'", i)
			}
		}
		if i++; uint(i) < uint(len(text)) && text[i] == '"' {
			i = s.string(k.values.node, i+1)
		} else {
			i = s.value(k.values, i)
		}
		if i == failed {
			return failed
		}
		s.pending = append(s.pending, id)
		previous, id = id, k.follower

		if uint(i+1) < uint(len(text)) && text[i] == ',' && text[i+1] == '"' {
			i++
			continue
		}
		var c byte
		switch c, i = next(text, i); c {
		case '}':
			return i
		case ',':
			i = SkipSpace(text, i+1)
		default:
			return s.expected("',' or '}'", i)
		}
	}
}

func hasName(text, name []byte) bool {
	return len(text) > len(name) && text[len(name)] == '"' && bytes.Equal(text[:len(name)], name)
}

// lookUp parses the key at i, and returns its id and its end.
func (s *Shredder) lookUp(p *path, i, base int) (id int32, end int) {
	if i >= len(s.text) || s.text[i] != '"' {
		return 0, s.expected("a key in double quotes", i)
	}
	end = plainEnd(s.text, i+1)
	name := s.text[i+1 : end]
	if end < len(s.text) && s.text[end] == '"' {
		end++
	} else if s.unescaped, end = s.unescape(s.unescaped[:0], i+1); end != failed {
		name = s.unescaped
	} else {
		return 0, failed
	}
	return p.key(name, len(s.pending)-base), end
}

// key returns the id of a key, which it adds if new.
func (p *path) key(name []byte, pending int) int32 {
	id := p.node.Key(name, pending)
	for int(id) >= len(p.keys) {
		p.keys = append(p.keys, p.newKey(int32(len(p.keys))))
	}
	return id
}

func (p *path) newKey(id int32) key {
	name := p.node.Keys.Entry(int(id))
	k := key{size: int32(len(name)), follower: id + 1, values: p.rest}
	if child := p.node.Child(id); child != p.node.Rest {
		k.values = &path{node: child}
	} else if p.rest == nil {
		p.rest = &path{node: child}
		k.values = p.rest
	}
	var head, mask [16]byte
	size := copy(head[:], name)
	if size < len(head) {
		head[size] = '"'
		size++
	}
	copy(mask[:size], "\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff\xff")
	k.head, k.mask = [2]uint64{load(head[:], 0), load(head[:], 8)}, [2]uint64{load(mask[:], 0), load(mask[:], 8)}
	if bytes.ContainsFunc(name, func(r rune) bool { return r < ' ' || r == '"' || r == '\\' }) {
		k.head[0], k.mask[0] = 1, 0
	}
	return k
}

// addExtra appends the extra keys to a row that ends at i.
func (s *Shredder) addExtra(p *path, i, base int) int {
	for at, name := range s.extraKeys {
		id := p.key([]byte(name), len(s.pending)-base)
		if p.keys[id].object == p.objects {
			return s.fail(i, fmt.Sprintf("the row already has a key %q, which is the name of a file column", name))
		}
		n := p.keys[id].values.node
		n.Strings.Append([]byte(s.extraValues[at]))
		n.Mark(spread.String)
		s.pending = append(s.pending, id)
	}
	return i
}

// keepLastValues replaces the value just appended, in which a key repeats, by one
// in which each key stands where it first did and has its last value.
func (s *Shredder) keepLastValues(text []byte, at int) {
	s.root.node.Pop()
	if s.scratch == nil {
		s.scratch = New()
	}
	s.scratch.Reset()
	s.scratch.SetExtra(s.extraKeys, s.extraValues)
	s.scratch.parse(text, at)
	copyLastValues(s.root.node, s.scratch.Root(), 0)
}

func copyLastValues(dst, src *spread.Node, i int) {
	switch kind, at := src.Locate(i); kind {
	case spread.Array:
		for e := src.Offsets[at]; e < src.Offsets[at+1]; e++ {
			copyLastValues(dst.Elements(), src.Elem, int(e))
		}
		dst.AppendArray()
	case spread.Object:
		shape, last := src.Shape(src.ShapeIDs[at]), map[int32]int32{}
		for slot, place := range src.Members().Of(at) {
			last[shape[slot]] = place
		}
		var keys []int32
		for _, key := range shape {
			if place, ok := last[key]; ok {
				delete(last, key)
				keys = append(keys, dst.Key(src.Keys.Entry(int(key)), len(keys)))
				copyLastValues(dst.Child(keys[len(keys)-1]), src.Child(key), int(place))
			}
		}
		dst.AppendObject(keys)
	default:
		dst.Append(src, i, i+1)
	}
}
