// Package leak keeps secrets out of the commits that land on a plan's branch or leave the machine.
package leak

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gate/domain/config"
	"gate/domain/fault"
	"gate/domain/secret"
	"gate/domain/text"
	"gate/store/git"
	"gate/tools/worktree"
)

// Masker knows the secrets that the steps of a checkout can see, when they start in an environment.
func Masker(env []string, settings config.Config, project config.Project, checkout string) secret.Masker {
	env = slices.Clone(env)
	add := func(variables map[string]string) {
		for name, value := range variables {
			env = append(env, name+"="+value)
		}
	}
	for _, provider := range settings.Providers {
		add(provider.Env)
	}
	add(project.Env)
	return secret.NewMasker(env, worktree.SecretFiles(checkout, project.Copy)...)
}

// A Scanner looks for a masker's secrets in the commits of a repository.
type Scanner struct {
	Repo   git.Repo
	Masker secret.Masker
}

// A Leak is a secret that a commit adds.
type Leak struct {
	path, value string // with no path, it is in a commit's message or a file's name
	says        string
}

// String says where it is and of what kind, and never holds the secret.
func (l Leak) String() string { return l.says }

// Describe returns the words for each of the leaks.
func Describe(leaks []Leak) []string {
	var words []string
	for _, l := range leaks {
		if !slices.Contains(words, l.says) && len(words) < maxDescribed {
			words = append(words, l.says)
		}
	}
	return words
}

// maxDescribed is as many as are worth telling anybody of at once.
const maxDescribed = 20

// A Report is of the commits that were scanned.
type Report struct {
	Leaks    []Leak
	Disowned []Leak // tokens that their line calls made up; they may stay
	commits  git.Range
}

// Scan reads each commit that tip has and the known ones lack, since a secret that a later one removes is still in
// the history. One that the files had before those commits does not count.
func (s Scanner) Scan(ctx context.Context, tip string, known ...string) (Report, error) {
	commits, err := s.Repo.RangeOf(ctx, tip, known)
	if err != nil {
		return Report{}, err
	}
	return s.scan(ctx, commits)
}

func (s Scanner) scan(ctx context.Context, commits git.Range) (Report, error) {
	report := Report{commits: commits}
	values := map[string]bool{}
	err := s.Repo.Additions(ctx, commits, func(added git.Addition) {
		// Without its NULs, a secret in UTF-16 is found too.
		for _, found := range s.Masker.Find(added.Path, strings.ReplaceAll(added.Text, "\x00", "")) {
			place := "a commit's message or a file's name"
			if added.Path != "" {
				place = fmt.Sprintf("%s:%d", text.Line(added.Path), added.Line+found.Line)
			}
			l := Leak{added.Path, found.Value, s.Masker.Mask(place + " has " + found.What)}
			if found.Disowned {
				report.Disowned = append(report.Disowned, l)
			} else {
				report.Leaks = append(report.Leaks, l)
			}
			values[found.Value] = true
		}
	})
	if err != nil {
		return Report{}, err
	}
	old, err := s.Repo.Held(ctx, commits.Floor, slices.Collect(maps.Keys(values)))
	isOld := func(l Leak) bool { return old[l.value] }
	report.Leaks, report.Disowned = slices.DeleteFunc(report.Leaks, isOld), slices.DeleteFunc(report.Disowned, isOld)
	return report, err
}

// RequirePushable refuses commits whose history would bring a remote a secret. These may be the user's own, which
// Gate does not rewrite. With no history in common with any remote, theirs cannot be told from what is long public.
func (s Scanner) RequirePushable(ctx context.Context, tips ...string) error {
	fetched, err := s.Repo.RemoteTips(ctx)
	if err != nil || len(fetched) == 0 {
		return err
	}
	for _, tip := range slices.Compact(slices.Clone(tips)) {
		commits, err := s.Repo.RangeOf(ctx, tip, fetched)
		if err != nil {
			return err
		}
		if len(commits.Floor) == 0 {
			continue
		}
		report, err := s.scan(ctx, commits)
		if err != nil {
			return err
		}
		if len(report.Leaks) > 0 {
			return fault.New(fault.Forbidden, "Gate pushes no secret, and in the commits up to %.12s that no remote "+
				"has, %s; rewrite them without it and re-ground the plan, or push them yourself if it is none",
				tip, text.List(Describe(report.Leaks), 3))
		}
	}
	return nil
}
