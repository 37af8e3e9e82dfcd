package runs

import (
	"bytes"
	"context"
	"io"
	"os"
	"path/filepath"
	"slices"
	"unicode/utf8"

	"github.com/natefinch/atomic"

	"gate/domain/fault"
	"gate/domain/run"
	"gate/domain/secret"
	"gate/domain/text"
	"gate/domain/timeline"
	"gate/store/sandbox"
	"gate/store/state"
	"gate/tools/engine"
	"gate/tools/tool"
	"gate/tools/worktree"
)

const maxSubmittedInARun = 100

type evidenceInput struct {
	GateID   string   `json:"gateId"`
	Commit   string   `json:"commit,omitempty" jsonschema_description:"Default: the worktree as it is."`
	Files    []string `json:"files,omitempty" jsonschema:"maxItems=1000" jsonschema_description:"What it speaks for. Default: the step's files."`
	Output   string   `json:"output,omitempty"`
	Artifact string   `json:"artifact,omitempty" jsonschema_description:"A file in the step's worktree. It is copied, so delete it afterwards."`
	tool.Keyed
}

type evidenceResult struct {
	ID     string `json:"id"`
	RunID  string `json:"runId"`
	GateID string `json:"gateId"`
	Commit string `json:"commit"`
	Next   string `json:"next"`
}

func submitEvidence(ctx context.Context, c *tool.Command, in evidenceInput) (result evidenceResult, err error) {
	if in.Output == "" && in.Artifact == "" {
		return result, fault.New(fault.InvalidArgument, "there is nothing to show; give output, artifact or both")
	}
	step, err := state.Get(ctx, c.State, func(tx *state.Tx) (*timeline.Node, error) {
		return stepOfGate(tx, c, in.GateID)
	})
	if err != nil {
		return result, err
	}
	masker := c.Scanner(os.Environ()).Masker
	e := run.Evidence{
		ID: engine.NewEvidenceID(), GateID: in.GateID, Source: run.ByAgent,
		Output: masker.Mask(text.Plain(in.Output)),
	}
	if e.Files, err = scopeOf(in.Files, step); err != nil {
		return result, err
	}
	tree := c.Worktrees().Of(step.ID)
	if !tree.Ready {
		return result, fault.New(fault.Conflict, "%s has no worktree; call step_start or step_claim first", step.Key)
	}
	if err := bind(ctx, &e, tree, in.Commit); err != nil {
		return result, err
	}
	if in.Artifact != "" {
		if err := keepArtifact(tree.Dir, in.Artifact, c.Host.Home.Artifact(e.ID), masker); err != nil {
			return result, err
		}
		e.Artifact = filepath.Base(in.Artifact)
	}
	result, err = tool.Commit(ctx, c, func(tx *state.Tx) (evidenceResult, error) {
		r, err := state.Runs.Get(tx, step.RunID)
		if err != nil {
			return evidenceResult{}, err
		}
		stored := evidenceResult{e.ID, r.ID, e.GateID, e.Commit, "Stored for the human's review. It opens no gate."}
		return stored, engine.AddEvidence(tx, &r, e)
	})
	if err != nil {
		_ = os.Remove(c.Host.Home.Artifact(e.ID)) // there may be none
	}
	return result, err
}

func stepOfGate(tx *state.Tx, c *tool.Command, gateID string) (*timeline.Node, error) {
	has := func(step timeline.Node) bool {
		return slices.ContainsFunc(step.Gates, func(gate timeline.Check) bool { return gate.ID == gateID })
	}
	line, err := tx.Unfinished(c.ID)
	if err == nil && !slices.ContainsFunc(line.Nodes, has) {
		line, err = tx.Timeline(c.ID)
	}
	if err != nil {
		return nil, err
	}
	for step := range line.Steps() {
		if !has(*step) {
			continue
		}
		if c.Host.InRun != "" && c.Host.InRun != step.RunID {
			return nil, fault.New(fault.Forbidden, "that gate belongs to another run; use a gate of your own brief")
		}
		evidence, err := tx.EvidenceOfStep(step.ID)
		isOther := func(e run.Evidence) bool { return e.RunID != step.RunID || e.Source != run.ByAgent }
		if len(slices.DeleteFunc(evidence, isOther)) >= maxSubmittedInARun {
			return nil, fault.New(fault.TooLarge,
				"a run takes %d pieces of evidence, and this one has them; submit no more", maxSubmittedInARun)
		}
		return step, err
	}
	return nil, fault.New(fault.NotFound,
		"no accepted step has the gate %q; timeline_get lists each step's gates", gateID)
}

func scopeOf(files []string, step *timeline.Node) (timeline.Scope, error) {
	if len(files) == 0 {
		return step.Files, nil
	}
	scope := make(timeline.Scope, len(files))
	for i, file := range files {
		var inside bool
		scope[i], inside = timeline.CleanPath(file)
		if !inside {
			return nil, fault.New(fault.InvalidArgument, "%q is outside the repository; give paths from its top", file)
		}
	}
	return scope, nil
}

// bind ties evidence to a commit and, if it speaks of the worktree as it is, to that content.
func bind(ctx context.Context, e *run.Evidence, tree *worktree.Tree, commit string) (err error) {
	if commit != "" {
		e.Commit, err = tree.Resolve(ctx, commit)
		return err
	}
	if e.Commit, err = tree.Head(ctx); err != nil {
		return err
	}
	e.Snapshot, err = tree.SnapshotExcept(ctx, tree.Foreign)
	return err
}

// keepArtifact copies a file of the worktree. One of text, such as a log, has its secrets masked.
func keepArtifact(worktree, name, destination string, masker secret.Masker) error {
	if filepath.IsAbs(name) {
		// On failure it is "", which no root has.
		name, _ = filepath.Rel(sandbox.Resolve(worktree), sandbox.Resolve(name))
	}
	// The root refuses a path or a link that leads out of the worktree.
	root, err := os.OpenRoot(worktree)
	if err != nil {
		return err
	}
	defer root.Close()
	if info, err := root.Stat(name); err != nil || !info.Mode().IsRegular() {
		return fault.New(fault.InvalidArgument,
			"the artifact %q is no file inside the step's worktree; save it under %s", name, worktree)
	}
	file, err := root.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, run.MaxArtifactBytes+1))
	if len(content) > run.MaxArtifactBytes {
		return fault.New(fault.TooLarge, "an artifact may have %d bytes; submit a smaller one", run.MaxArtifactBytes)
	}
	if err == nil {
		err = os.MkdirAll(filepath.Dir(destination), 0o700)
	}
	if err != nil {
		return err
	}
	if utf8.Valid(content) && bytes.IndexByte(content, 0) < 0 {
		content = []byte(masker.Mask(string(content)))
	}
	return atomic.WriteFile(destination, bytes.NewReader(content))
}
