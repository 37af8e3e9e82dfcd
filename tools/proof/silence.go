package proof

import (
	"context"
	"runtime"
	"slices"

	"gate/domain/mutation"
	"gate/domain/verdict"
)

// weighSilence asks what it means that no switch has reported: the tests may run none of the change, or run where no
// report can come from, as in a container. Gate sees them if it records their runner, or hears from any code of the
// changed files, which the changed tests are among.
func (s *seeding) weighSilence(ctx context.Context) error {
	if !s.seen.Complete || s.recorded || len(s.seen.Reached) > 0 {
		return nil
	}
	var versions []mutation.Version
	isTest := map[string]bool{}
	for i, f := range s.files {
		versions = append(versions, mutation.Version{Path: f.path, New: f.newText})
		isTest[f.path] = slices.ContainsFunc(s.checks, func(c *check) bool { return c.Files[i].Role == verdict.Test })
	}
	probes := mutation.Probes(versions)
	// Otherwise there is no sign of a test that could have been heard.
	if !slices.ContainsFunc(s.checks, func(c *check) bool { return c.report().Seen }) &&
		!slices.ContainsFunc(probes.Files, func(f *mutation.File) bool { return isTest[f.Path] }) {
		return nil
	}
	// A test that takes no switch, such as a shell script, is as silent in sight as out of it.
	for _, v := range versions {
		isProbed := slices.ContainsFunc(probes.Files, func(f *mutation.File) bool { return f.Path == v.Path })
		if isTest[v.Path] && isCode(v.Path) && v.New != "" && !isProbed {
			return nil
		}
	}
	probing := &seeding{
		judge: s.judge, checks: s.checks, deadline: s.deadline, change: probes,
		seen: mutation.Seen{Reached: map[int]bool{}},
	}
	m := recording
	if runtime.GOOS == "windows" { // where not everybody may make the links that recording takes
		m = running
	}
	b, err := probing.build(ctx, m)
	if s.seen.Complete = b.isUseful(); !s.seen.Complete {
		s.limit = "no code of the changed files was seen to run, so the tests may run out of Gate's sight, as in a container"
	}
	return err
}
