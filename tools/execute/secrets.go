package execute

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"gate/domain/prompt"
	"gate/domain/secret"
	"gate/domain/text"
	"gate/store/git"
	"gate/tools/leak"
)

func (x *execution) scanner(repo git.Repo) leak.Scanner {
	return leak.Scanner{Repo: repo, Masker: x.Log.Masker}
}

// adoptCommit makes the commit at HEAD the step's, unless it adds a secret. It is then taken back,
// so that no approval can land it, and the work goes to the agent as if a hook had refused it.
func (x *execution) adoptCommit(ctx context.Context, parents []string) (problem prompt.Problem, err error) {
	head, err := x.tree.Head(ctx)
	if err != nil {
		return problem, err
	}
	found, err := x.scanner(x.tree.Repo).Scan(ctx, head, parents...)
	switch {
	case err != nil:
		return problem, err
	case len(found.Leaks) > 0:
		problem.Rejection = fmt.Sprintf("It would put a secret in the repository's history:\n%s\n"+
			"Take each out, and read it from the environment or use a placeholder. "+
			"If a token is made up, put %s in a comment on its line.",
			strings.Join(leak.Describe(found.Leaks), "\n"), secret.AllowMark)
		x.Log.Note("%s", problem.Rejection)
		return problem, x.tree.Uncommit(ctx, head, parents)
	}
	x.Commit = head
	if len(found.Disowned) == 0 {
		return problem, nil
	}
	return problem, x.doubt(ctx, "See that what looks like a secret is made up, "+
		"as its line says: "+text.List(leak.Describe(found.Disowned), 5)+".")
}

// admitter returns the test of whether an agent's own commits may show on the step's branch, from where the user's
// `git push --all` would take them. It is asked about a tip that it has refused each second.
func (x *execution) admitter(ctx context.Context) git.Admit {
	given, refused := x.Given(), ""
	return func(tip string) (bool, error) {
		if tip == refused {
			return false, nil
		}
		branches, err := x.Pool.Repo.Branches(ctx)
		if err != nil {
			return false, err
		}
		found, err := x.scanner(x.Pool.Repo).Scan(ctx, tip, slices.AppendSeq(slices.Clip(given), maps.Values(branches))...)
		if len(found.Leaks) > 0 {
			refused = tip
		}
		return tip != refused, err
	}
}

// takeBackSecrets undoes an agent's own commits if they have a secret, when Gate has made none in their place.
// Their changes stay in the worktree.
func (x *execution) takeBackSecrets(ctx context.Context) error {
	head, err := x.tree.Tip(ctx, x.Branch)
	if err != nil || head == "" || head == x.Commit || head == x.Target.Base {
		return err
	}
	parents, err := x.parents(ctx, head)
	if err != nil {
		return err
	}
	found, err := x.scanner(x.tree.Repo).Scan(ctx, head, parents...)
	if err != nil || len(found.Leaks) == 0 {
		return err
	}
	if _, err := x.checkout(ctx); err != nil { // which returns to the step's branch
		return err
	}
	x.Log.Note("The agent's commits are taken back, and their changes kept, since %s.",
		text.List(leak.Describe(found.Leaks), 3))
	return x.tree.Uncommit(ctx, head, parents)
}
