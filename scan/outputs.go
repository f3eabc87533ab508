package scan

import (
	"maps"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// output is a path that gives one column, or if lifted, a column for each field of its objects.
type output struct {
	route
	name   string
	lift   bool
	hidden *fieldSet     // keys of a lifted row that names from unnest take the place of
	fields []arrow.Field // while compiling
	target *target       // a struct if lifted
}

// columnSource is where a column of the result comes from.
type columnSource struct{ output, field int }

// entries returns what select asks for. By default that is the row's keys, and the names from unnest.
func (c *compiler) entries() []query.Output {
	if len(c.selected) > 0 {
		return c.selected
	}
	entries := []query.Output{{Lift: true}}
	for _, name := range slices.SortedFunc(maps.Keys(c.unnested), func(a, b string) int { return c.unnested[a].from - c.unnested[b].from }) {
		entries = append(entries, query.Output{Path: query.Path{{Key: name}}, Name: name})
	}
	return entries
}

func (c *compiler) compileOutputs() error {
	wanted, err := c.req.WantedSchema()
	if err != nil {
		return err
	}
	p := c.plan
	if err := c.routeOutputs(wanted); err != nil {
		return err
	}
	if wanted != nil {
		err = c.adopt(wanted)
	} else {
		err = c.inferOutputs()
	}
	if err != nil {
		return err
	}
	switch {
	case c.req.Lines && wanted == nil && len(c.req.Types) == 0:
		p.lines = storedLines
	case c.req.Lines:
		p.lines = typedLines
	}
	for i := range p.outputs {
		if o := &p.outputs[i]; len(o.fields) > 0 || p.lines == storedLines {
			p.needed = p.needed.Union(c.prepare(o, wanted != nil))
		}
	}
	return nil
}

func (c *compiler) routeOutputs(wanted *arrow.Schema) error {
	for _, entry := range c.entries() {
		r, err := c.route(entry.Path, wanted != nil && (entry.Lift || wanted.HasField(entry.Name)))
		if err != nil {
			return err
		}
		o := output{route: r, name: entry.Name, lift: entry.Lift}
		if len(c.selected) == 0 && len(c.unnested) > 0 {
			o.hidden = newFieldSet(slices.Collect(maps.Keys(c.unnested)))
		}
		if at := r.site(c.root); o.lift && (r.lists() > 0 || wanted == nil && len(r.whole) > 0 && at.Counts[spread.Object] == 0 && len(at.keys()) == 0) {
			return fault.Invalid.Errorf("%s has no fields to lift, since it is no object: select it without .*, or unnest it first", entry.Path)
		}
		c.plan.outputs = append(c.plan.outputs, o)
	}
	return nil
}

func (c *compiler) inferOutputs() error {
	p := c.plan
	var fields []arrow.Field
	owners := map[string]int{}
	for i := range p.outputs {
		o := &p.outputs[i]
		o.fields = c.infer(o)
		for j, f := range o.fields {
			if owner, taken := owners[f.Name]; taken && owner != i {
				return fault.Invalid.Errorf("select gives two columns the name %q: rename one with AS", f.Name)
			}
			owners[f.Name], p.columns, fields = i, append(p.columns, columnSource{i, j}), append(fields, f)
		}
	}
	p.schema = arrow.NewSchema(fields, &c.own.Metadata)
	return nil
}

func (c *compiler) infer(o *output) []arrow.Field {
	at := o.site(c.own)
	if !o.lift {
		f := c.inference.deeper(1+o.lists()).field(o.name, at, c.own.Rows())
		f.Nullable = f.Nullable || len(o.whole) > 1
		if len(o.whole) == 0 && at.chosenType() == nil {
			f.Type = jsonType
		}
		for range o.lists() {
			f = arrow.Field{Name: o.name, Type: arrow.ListOf(f.Type), Nullable: true}
		}
		return []arrow.Field{f}
	}
	fields := c.inference.fields(at)
	if chosen, ok := at.chosenType().(*arrow.StructType); ok {
		fields = chosen.Fields()
	}
	for i := range fields {
		fields[i].Nullable = fields[i].Nullable || len(o.whole) > 0
	}
	return slices.DeleteFunc(fields, func(f arrow.Field) bool { return o.hidden != nil && o.hidden.has(f.Name) })
}

// adopt gives each field of a requested schema to the output that it names.
func (c *compiler) adopt(wanted *arrow.Schema) error {
	p := c.plan
	p.schema = wanted
	for _, f := range wanted.Fields() {
		i := c.owner(f.Name)
		if i < 0 {
			names := make([]string, len(p.outputs))
			for i, o := range p.outputs {
				names[i] = query.Path{{Key: o.name}}.String()
			}
			return fault.Invalid.Errorf("the schema has a field %q, but select gives only %s: name one of those, or add it to select", f.Name, strings.Join(names, ", "))
		}
		o := &p.outputs[i]
		p.columns, o.fields = append(p.columns, columnSource{i, len(o.fields)}), append(o.fields, f)
	}
	for _, o := range p.outputs { // so that the predicate tests values as they are served
		if len(o.fields) > 0 && (o.lift || len(o.whole) > 0 || bare(o.fields[0].Type).ID() == arrow.STRUCT) {
			c.choose(o)
		}
	}
	return nil
}

// owner returns the output that gives the column of a name, or -1.
func (c *compiler) owner(name string) int {
	outputs := c.plan.outputs
	for _, gives := range []func(output) bool{
		func(o output) bool { return !o.lift && o.name == name && len(o.fields) == 0 },
		func(o output) bool { return o.lift && o.site(c.root).has(name) },
		func(o output) bool { return o.lift },
	} {
		if i := slices.IndexFunc(outputs, gives); i >= 0 {
			return i
		}
	}
	return -1
}

func (c *compiler) choose(o output) {
	t := o.fields[0].Type
	if o.lift {
		t = arrow.StructOf(o.fields...)
	}
	for range o.lists() {
		item, ok := elementOf(t)
		if !ok {
			return
		}
		t = item.Type
	}
	c.root.chosen.at(o.route).typ = t
}

// prepare makes an output's target, and returns what must be decoded for it.
func (c *compiler) prepare(o *output, requested bool) *spread.Projection {
	if c.plan.lines == storedLines {
		return o.projection(spread.Everything)
	}
	f, at := o.fields[0], o.site(c.own)
	if o.lift {
		f = arrow.Field{Type: arrow.StructOf(o.fields...), Nullable: true}
	}
	for range o.lists() {
		at = site{Summary: &spread.Summary{Elem: at.Summary}}
	}
	o.target = newTarget(f, requested, func() site { return at })
	o.target.lifted = o.lift
	c.plan.arrays += o.target.nodes
	if !requested && len(c.req.Types) == 0 {
		return o.projection(spread.Everything)
	}
	needed := o.target.projection()
	for range o.lists() {
		if needed = needed.Elem; needed == nil {
			return o.projection(spread.Everything)
		}
	}
	return o.projection(needed)
}
