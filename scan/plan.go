package scan

import (
	"maps"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/query"
	"github.com/flightd/flightd/spread"
)

// Plan is a request, compiled for one dataset. It does not change, and can be read many times at once.
type Plan struct {
	schema  *arrow.Schema // of the columns
	outputs []output
	columns []columnSource
	unnest  []route
	where   condition // nil if all rows pass
	tests   []*test   // of where
	arrays  int       // in a batch, at all depths
	limit   int64     // negative if there is none

	cells   map[string]cellReading // by top-level key
	lenient bool                   // whether a mismatch is null
	lines   lineStyle
	rawTime bool

	tested, needed *spread.Projection // for the predicate, and for the outputs
}

// lineStyle says whether and how rows are served as JSON lines.
type lineStyle uint8

const (
	noLines     lineStyle = iota
	storedLines           // straight off the stored columns
	typedLines            // after conversion to the requested types
)

var linesSchema = arrow.NewSchema([]arrow.Field{{Name: "line", Type: arrow.BinaryTypes.String}}, nil)

// Schema returns the schema of the plan's batches.
func (p *Plan) Schema() *arrow.Schema {
	if p.lines != noLines {
		return linesSchema
	}
	return p.schema
}

// Compile plans a request for a dataset that has the given summary. It leaves
// to its caller which version and which spreads are read.
func Compile(req query.Request, s *spread.Summary) (*Plan, error) { return CompileSpread(req, s, s) }

// CompileSpread is [Compile] with types inferred from one spread's own summary.
// Paths and the predicate mean what they do in the whole dataset.
func CompileSpread(req query.Request, dataset, own *spread.Summary) (*Plan, error) {
	return newCompiler(req, dataset, own).compile()
}

// CompileDelete plans the search for the rows to delete; see [Plan.Matches]. A misspelled
// path must not delete every row, so it is an error even under a map.
func CompileDelete(where string, s *spread.Summary) (*Plan, error) {
	if where == "" {
		return nil, fault.Invalid.Errorf("delete needs a predicate: to remove every row, drop the dataset")
	}
	c := newCompiler(query.Request{Where: where}, s, s)
	c.strict = true
	if err := c.compileWhere(); err != nil {
		return nil, err
	}
	if c.unlisted && c.plan.where.outcomes((*test).whenMissing).has(yes) {
		return nil, fault.Invalid.Errorf("the predicate holds where its path is missing, and that path has too many keys to check the spelling against: test for a value")
	}
	c.readCells()
	return c.plan, nil
}

type compiler struct {
	resolver
	req       query.Request
	own       site // the root that types are inferred from
	inference inference
	selected  []query.Output
	typed     map[string]route // the paths of types
	plan      *Plan
}

func newCompiler(req query.Request, dataset, own *spread.Summary) *compiler {
	chosen := new(choice)
	c := &compiler{
		resolver:  resolver{root: site{Summary: dataset, chosen: chosen}, unnested: map[string]route{}},
		req:       req,
		own:       site{Summary: own, chosen: chosen},
		inference: inference{mixed: jsonType},
		plan:      &Plan{limit: -1, lenient: req.OnMismatch == "null", rawTime: req.RawTime},
	}
	c.plan.tested, c.plan.needed = new(spread.Projection), new(spread.Projection) // the rows themselves
	switch req.Mixed {
	case "text":
		c.inference.mixed = arrow.BinaryTypes.String
	case "union":
		c.inference.mixed = mixedUnion
	}
	if req.Dictionaries {
		c.inference.dictionaryRows = own.Rows()/4 + 1
	}
	if req.Limit != nil {
		c.plan.limit = *req.Limit
	}
	return c
}

func (c *compiler) compile() (*Plan, error) {
	for _, step := range []func() error{c.compileUnnest, c.parseSelect, c.compileTypes, c.compileOutputs, c.compileWhere, c.checkTypes} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	c.readCells()
	return c.plan, nil
}

func (c *compiler) compileUnnest() error {
	for _, text := range c.req.Unnest {
		entry, err := query.ParseOutput(text)
		if err != nil {
			return err
		}
		path := entry.Path
		if len(path) == 0 || path[len(path)-1].Kind != query.Each {
			// The elements of items[].sku are the values that it reaches, unless those are arrays.
			arrays, err := c.route(path, false)
			if err != nil {
				return err
			}
			if arrays.lists() == 0 || arrays.site(c.root).hasArrays() {
				path = append(slices.Clip(path), query.Step{Kind: query.Each})
			}
		}
		elements, err := c.route(path, false)
		if err != nil {
			return err
		}
		c.plan.unnest = append(c.plan.unnest, elements)
		c.plan.needed = c.plan.needed.Union(elements.projection(new(spread.Projection)))
		c.unnested[entry.Name] = route{from: len(c.plan.unnest), whole: elements.whole}
	}
	return nil
}

func (c *compiler) parseSelect() error {
	for _, text := range c.req.Select {
		entry, err := query.ParseOutput(text)
		if err != nil {
			return err
		}
		c.selected = append(c.selected, entry)
	}
	return nil
}

// routeOrAlias resolves a path, which may start at a name that select gives if no row has such a key.
func (c *compiler) routeOrAlias(path query.Path) (route, error) {
	r, err := c.route(path, false)
	if err != nil && len(path) > 0 {
		for _, entry := range c.selected {
			if !entry.Lift && entry.Name == path[0].Key && !slices.Equal(entry.Path, path[:1]) {
				return c.route(slices.Concat(entry.Path, path[1:]), false)
			}
		}
	}
	return r, err
}

func (c *compiler) compileTypes() error {
	routes := map[string]route{}
	c.typed = routes
	for text := range c.req.Types {
		path, err := query.ParsePath(text)
		if err == nil {
			routes[text], err = c.routeOrAlias(path)
		}
		if err != nil {
			return err
		}
	}
	for _, text := range slices.Sorted(maps.Keys(routes)) {
		t, err := query.ParseType(c.req.Types[text])
		if err != nil {
			return err
		}
		c.root.chosen.at(routes[text]).typ = t
	}
	return nil
}

// checkTypes refuses a type that the result would silently lack.
func (c *compiler) checkTypes() error {
	for text, r := range c.typed {
		for depth := range len(r.whole) {
			if c.root.chosen.at(route{whole: r.whole[:depth]}).closed && !c.root.chosen.at(r).applied {
				return fault.Invalid.Errorf("%s cannot have a type of its own, since it lies in a map or in JSON: select it, or give a type to what holds it", text)
			}
		}
	}
	return nil
}

func (c *compiler) compileWhere() error {
	if c.req.Where == "" {
		return nil
	}
	expr, err := query.ParsePredicate(c.req.Where)
	if err == nil {
		c.plan.where, err = c.condition(expr)
	}
	return err
}

// readCells decides how the cells of each text column are read.
func (c *compiler) readCells() {
	c.plan.cells = map[string]cellReading{}
	for _, f := range c.own.Fields {
		if f.Traits&spread.IsColumn == 0 {
			continue
		}
		for _, s := range []site{c.own.field(f.Key), c.own.field(f.Key).element()} {
			if s.Traits&spread.HasCell != 0 {
				c.plan.cells[f.Key] = cellReading{s.Cells, s.cellsAreText()}
			}
		}
	}
}
