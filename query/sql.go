package query

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/flightd/flightd/fault"
	"github.com/flightd/flightd/internal/limits"
)

// Statement is a parsed SQL statement, whose parameters are yet to be bound:
//
//	SELECT path [AS name], ... | * | count(*) FROM dataset [alias] [WHERE predicate] [LIMIT n]
//	SELECT value [AS name], ...
type Statement struct {
	Dataset    string // empty if there is no FROM
	Parameters []Parameter

	text string
}

// Query is a statement with its parameters bound. It has one of three forms.
type Query struct {
	// Request gives the rows wanted, unless one of the other fields is set.
	Request Request
	// Count, if not empty, names the only column of a result of one row, which
	// holds the number of rows that Request gives.
	Count string
	// Constants, if not empty, are the columns of a result of one row. No dataset is read.
	Constants []Constant
	// NoRows says that LIMIT 0 took away the one row of Count or Constants.
	NoRows bool
}

// Constant is a column of a statement such as SELECT 1.
type Constant struct {
	Name  string
	Value Literal
}

// ParseSQL reads a statement. What SQL has beyond [Statement] is a [fault.Unsupported].
func ParseSQL(text string) (*Statement, error) {
	if len(text) > limits.RequestBytes {
		return nil, fault.Invalid.Errorf("the statement has %d bytes, over the limit of %d", len(text), limits.RequestBytes)
	}
	b := &binding{}
	q, err := b.read(text)
	if err != nil {
		return nil, err
	}
	return &Statement{Dataset: q.Request.Dataset, Parameters: b.parameters, text: text}, nil
}

// Bind gives the parameters their values, which can never act as syntax. With
// nil values all are NULL, which is enough to learn the result's schema.
//
// The dataset's schema, which may be nil, settles what events.id means in a
// dataset named events: the key id, unless rows have a key events.
func (s *Statement) Bind(dataset *arrow.Schema, values []Literal) (Query, error) {
	if values != nil && len(values) != len(s.Parameters) {
		return Query{}, fault.Invalid.Errorf("the statement has %d parameters, but %d values were bound", len(s.Parameters), len(values))
	}
	b := &binding{schema: dataset, values: make([]Literal, len(values))}
	for i, value := range values {
		var ok bool
		if b.values[i], ok = value.canonical(); !ok {
			return Query{}, fault.Invalid.Errorf("parameter %d: %.60q is not a valid value of its type", i+1, value.Text)
		}
	}
	return b.read(s.text)
}

func (b *binding) read(text string) (Query, error) {
	return parse(text, func(p *parser) Query {
		p.sql = b
		return p.statement()
	})
}

// column is an entry of a SELECT list.
type column struct {
	Output
	named bool
	start int
	count bool
	value *Literal
}

func (p *parser) statement() Query {
	if !p.keyword("SELECT") {
		p.refuseKnownClause()
		p.expected("SELECT")
	}
	var columns []column
	for more := true; more; more = p.take(",") {
		columns = append(columns, p.column())
	}
	var q Query
	if p.keyword("FROM") {
		q.Request.Dataset = p.from()
		if p.keyword("WHERE") {
			q.Request.Where = p.or().String()
		}
	}
	if p.keyword("LIMIT") {
		q.Request.Limit = p.limit()
	}
	p.refuseKnownClause()
	if p.take(";"); !p.atEnd() {
		p.expected("the end of the statement")
	}
	p.project(&q, columns)
	return q
}

func (p *parser) column() column {
	p.refuseKnownClause()
	c := column{start: p.mark()}
	ahead := *p
	switch {
	case p.seesLiteral():
		c.value = new(p.literal())
		c.Name = strings.TrimSpace(p.text[c.start:p.at])
	case ahead.keyword("COUNT") && ahead.take("(") && (ahead.take("*") || ahead.take("1")) && ahead.take(")"):
		p.at, c.count, c.Name = ahead.at, true, "count"
	case p.sees("("):
		p.unsupported(c.start, "expressions")
	case p.peekWord() == "FROM":
		p.expected("a path, * or count(*)")
	default:
		c.Output = p.outputPath()
	}
	if p.sees("(") {
		p.unsupported(c.start, "functions other than count(*)")
	}
	if rest := p.text[p.mark():]; rest != "" && strings.Contains("+-*/%|:<>=", rest[:1]) {
		p.unsupported(c.start, "expressions")
	}
	if name, ok := p.alias(); ok && !c.Lift {
		c.Name, c.named = name, true
	} else if ok {
		p.failAt(c.start, "* stands for several columns, so it takes no name")
	}
	return c
}

func (p *parser) alias() (name string, ok bool) {
	if p.keyword("AS") || p.sees(`"`) || p.peekWord() != "" && !p.endsClause() {
		return p.name("a name"), true
	}
	return "", false
}

// project fills in what the SELECT list asks for. It runs last, since the
// list may use the alias that FROM gives.
func (p *parser) project(q *Query, columns []column) {
	for _, c := range columns {
		switch {
		case c.value != nil && q.Request.Dataset == "":
			q.Constants = append(q.Constants, Constant{c.Name, *c.value})
		case q.Request.Dataset == "":
			p.failAt(c.start, "this needs a dataset: add FROM and its name")
		case c.value != nil:
			p.unsupported(c.start, "constant columns")
		case c.count && len(columns) > 1:
			p.unsupported(c.start, "grouping")
		case c.count:
			q.Count = cmp.Or(c.Name, "count")
		default:
			if c.Lift && len(c.Path) == 1 && p.sql.isQualifier(c.Path[0].Key) {
				c.Path = nil
			}
			if c.Path = p.sql.unqualified(c.Path); !c.named {
				c.Name = c.Path.defaultName()
			}
			if len(columns) > 1 || !c.Lift || len(c.Path) > 0 {
				q.Request.Select = append(q.Request.Select, c.String())
			}
		}
	}
	if limit := q.Request.Limit; limit != nil && (q.Count != "" || q.Constants != nil) {
		q.Request.Limit, q.NoRows = nil, *limit == 0
	}
}

// from reads a dataset's name and alias. A bare name may hold dots, as datasets'
// names do; so only quoted parts before it are taken for a catalog or schema.
func (p *parser) from() string {
	if p.sees("(") {
		p.unsupported(p.at, "subqueries")
	}
	start, name := p.mark(), p.dottedName()
	for p.take(".") || strings.HasSuffix(name, ".") && p.sees(`"`) {
		name = p.dottedName()
	}
	if name == "" {
		p.failAt(start, "expected the name of a dataset")
	}
	p.sql.dataset = name
	p.sql.alias, _ = p.alias()
	if p.sees(",") {
		p.unsupported(p.at, "joins")
	}
	return name
}

func (p *parser) limit() *int64 {
	switch start := p.mark(); {
	case p.keyword("ALL"):
		return nil
	case p.seesParameter():
		seen := p.sql.seen()
		value := p.parameter()
		p.sql.expect(seen, Parameter{Kind: Number})
		if value.Kind == Null {
			return nil
		}
		n, err := strconv.ParseInt(value.Text, 10, 64)
		if err != nil || n < 0 {
			p.failAt(start, "LIMIT takes a whole number that is not negative, not %.40q", value.Text)
		}
		return &n
	}
	return new(p.integer("a limit", 0, math.MaxInt64))
}

// beyond maps the keywords of what flightd leaves to SQL engines to its name.
var beyond = map[string]string{
	"JOIN": "joins", "INNER": "joins", "LEFT": "joins", "RIGHT": "joins", "FULL": "joins", "CROSS": "joins", "NATURAL": "joins",
	"GROUP": "grouping", "HAVING": "grouping", "ORDER": "ordering", "DISTINCT": "DISTINCT", "OFFSET": "OFFSET",
	"UNION": "UNION", "INTERSECT": "INTERSECT", "EXCEPT": "EXCEPT", "WITH": "WITH", "CASE": "expressions",
	"INSERT": "INSERT", "UPDATE": "UPDATE", "DELETE": "DELETE", "CREATE": "CREATE", "ALTER": "ALTER", "DROP": "DROP",
}

func (p *parser) endsClause() bool {
	word := p.peekWord()
	return p.sees(";") || beyond[word] != "" || slices.Contains([]string{"FROM", "WHERE", "LIMIT"}, word)
}

// refuseKnownClause fails if a keyword of [beyond] comes next and is no key of a SELECT list.
func (p *parser) refuseKnownClause() {
	what := beyond[p.peekWord()]
	ahead := *p
	ahead.word()
	next := ahead.peekWord()
	isKey := ahead.sees(",") || ahead.sees(".") || ahead.sees("[") || next == "AS" || next == "FROM" && what != "DELETE"
	if what != "" && !isKey {
		p.unsupported(p.at, what)
	}
}

func (p *parser) unsupported(start int, what string) {
	p.refuse(pick(p.sql == nil, fault.Invalid, fault.Unsupported), start, "flightd only selects and filters one dataset, without "+what+
		"; for full SQL, query the dataset from DuckDB (to_duckdb in the Python client)")
}
