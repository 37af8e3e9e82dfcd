package rank

import (
	"cmp"
	"slices"

	"gate/domain/source"
)

// A Passage is a declaration with its comment, or a run of lines between declarations.
type Passage struct {
	Decl       *source.Decl // nil between declarations
	Start, End int          // lines, from 1, inclusive
	Line       int          // the one that matches best
	Score      float64
}

// usualLines is the length of a usual passage, and of the longest between declarations.
const usualLines = 30

// cut divides a file of so many lines into passages. A type whose methods lie
// within it keeps only the lines before the first.
func cut(lines int, all []source.Decl) []Passage {
	decls := slices.DeleteFunc(symbols(all), func(d *source.Decl) bool { return d.Kind == source.Field })
	slices.SortStableFunc(decls, func(a, b *source.Decl) int { return cmp.Compare(a.Line, b.Line) })
	var passages []Passage
	next := 1
	fill := func(until int) {
		for ; next < until; next = min(next+usualLines, until) {
			passages = append(passages, Passage{Start: next, End: min(next+usualLines, until) - 1})
		}
	}
	for i, decl := range decls {
		line := int(decl.Line)
		start, end := max(firstLine(decl), next), min(int(decl.EndLine), lines)
		if i+1 < len(decls) {
			end = min(end, max(firstLine(decls[i+1])-1, line))
		}
		if start <= line && line <= end {
			fill(start)
			passages, next = append(passages, Passage{Decl: decl, Start: start, End: end}), end+1
		}
	}
	fill(lines + 1)
	return passages
}

func firstLine(decl *source.Decl) int { return int(cmp.Or(decl.DocLine, decl.Line)) }
