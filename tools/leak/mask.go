package leak

import (
	"context"
	"slices"
	"strings"

	"gate/domain/fault"
	"gate/domain/secret"
)

// maskRounds has room for a file that was renamed after it got its secret, and for a last look at the result.
const maskRounds = 3

// Masked returns unfinished work in a form that may be pushed, and the leaks that it had. With none, that is tip.
// Otherwise it is one commit on the known ones, whose files have [secret.Masked] in the place of each secret.
func (s Scanner) Masked(ctx context.Context, tip string, known ...string) (commit string, leaks []Leak, err error) {
	commit = tip
	for range maskRounds {
		report, err := s.Scan(ctx, commit, known...)
		if err != nil {
			return "", nil, err
		}
		if len(report.Leaks) == 0 {
			return commit, leaks, nil
		}
		leaks = append(leaks, report.Leaks...)
		paths := map[string]bool{}
		for _, l := range report.Leaks {
			paths[l.path] = true
		}
		commit, err = s.Repo.EditedCopy(ctx, commit, report.commits.Floor, paths, replacerOf(report.Leaks).Replace)
		if err != nil {
			return "", nil, err
		}
	}
	return "", nil, fault.New(fault.Forbidden, "Gate pushes no secret, and %s; take it out of the step's work",
		leaks[len(leaks)-1])
}

// replacerOf masks the values, also in UTF-16.
func replacerOf(leaks []Leak) *strings.Replacer {
	wide := func(s string) string { return strings.Join(strings.Split(s, ""), "\x00") }
	var pairs []string
	// The longest first, or one that begins with another would keep its end.
	for _, l := range slices.SortedFunc(slices.Values(leaks), func(a, b Leak) int { return len(b.value) - len(a.value) }) {
		pairs = append(pairs, l.value, secret.Masked, wide(l.value), wide(secret.Masked))
	}
	return strings.NewReplacer(pairs...)
}
