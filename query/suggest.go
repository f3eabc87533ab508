package query

import (
	"cmp"
	"slices"
	"strings"
)

// Suggest returns the known names, up to three, that name is likeliest to be a misspelling of.
func Suggest(name string, known []string) []string {
	const most, longest = 3, 256
	if len(name) > longest {
		return nil
	}
	type candidate struct {
		name     string
		distance int
	}
	lower := strings.ToLower(name)
	typed := []rune(lower)
	allowed := min(3, (len(typed)+2)/3)
	var near []candidate
	for _, k := range known {
		if k == name || len(k) > longest {
			continue
		}
		other := strings.ToLower(k)
		if d := editDistance(typed, []rune(other), allowed); d <= allowed && d < max(len(typed), len(other)) {
			near = append(near, candidate{k, d})
		} else if min(len(lower), len(other)) >= 3 && (strings.Contains(other, lower) || strings.HasPrefix(lower, other)) {
			near = append(near, candidate{k, allowed + 1})
		}
	}
	slices.SortFunc(near, func(a, b candidate) int {
		return cmp.Or(a.distance-b.distance, len(a.name)-len(b.name), strings.Compare(a.name, b.name))
	})
	var names []string
	for _, c := range slices.Compact(near) {
		if len(names) < most && c.distance == near[0].distance {
			names = append(names, c.name)
		}
	}
	return names
}

// editDistance counts the insertions, deletions, changes and swaps of neighbours
// between a and b. Past the bound it may return any larger number.
func editDistance(a, b []rune, bound int) int {
	if gap := max(len(a)-len(b), len(b)-len(a)); gap > bound {
		return gap
	}
	older, previous, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range a {
		older, previous, row = previous, row, older
		row[0] = i + 1
		for j := range b {
			row[j+1] = min(row[j]+1, previous[j+1]+1, previous[j]+pick(a[i] == b[j], 0, 1))
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
	}
	return row[len(b)]
}

// advise says what to write in place of an unknown name.
func advise(name string, known []string) string {
	if near := Suggest(name, known); len(near) > 0 {
		return "did you mean " + alternatives(near) + "?"
	}
	return "use " + alternatives(known)
}

// alternatives joins names as "a, b or c".
func alternatives(names []string) string {
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " or " + names[last]
}
