package project

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"

	"gate/domain/board"
	"gate/domain/schema"
	"gate/domain/timeline"
	"gate/store/mirror"
	"gate/store/state"
)

type mirroredFeature struct {
	board.Feature
	Plans []mirroredPlan `json:"plans"`
}

type mirroredPlan struct {
	ID           string                 `json:"id"`
	Status       timeline.RequestStatus `json:"status"`
	Branch       string                 `json:"branch"`
	Commit       string                 `json:"commit"`
	SupersedesID string                 `json:"supersedesId,omitempty"`
}

// Mirror brings the .gate folder of the main worktree up to date.
func (p *Project) Mirror(ctx context.Context) error {
	// Reading inside the turn keeps an older snapshot from being written last.
	done, err := p.TakeTurn(ctx, "mirror")
	if err != nil {
		return err
	}
	defer done()
	files := map[string][]byte{}
	err = p.State.Read(ctx, func(tx *state.Tx) error {
		nodes, nodesErr := mirroredNodes(tx, p.ID)
		features, featuresErr := mirroredFeatures(tx, p.ID)
		issues, issuesErr := state.Issues.Of(tx, p.ID)
		notes, notesErr := state.Notes.Of(tx, p.ID)
		return errors.Join(nodesErr, featuresErr, issuesErr, notesErr,
			export(files, "project.json", p.Project), export(files, "timeline.json", nodes), export(files, "features.json", features),
			export(files, "issues.json", issues), export(files, "notes.json", notes))
	})
	if err != nil {
		return err
	}
	return mirror.Write(p.Root, files)
}

func export[T any](files map[string][]byte, name string, records T) error {
	encoded, err := schema.Encode(records)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, encoded, "", "  ")
	files[name] = append(indented.Bytes(), '\n')
	return err
}

func mirroredNodes(tx *state.Tx, projectID string) ([]timeline.Node, error) {
	line, err := tx.Timeline(projectID)
	nodes := make([]timeline.Node, len(line.Nodes))
	for i, n := range line.Nodes {
		n.Status = line.Status(&line.Nodes[i])
		nodes[i] = n
	}
	return nodes, err
}

func mirroredFeatures(tx *state.Tx, projectID string) ([]mirroredFeature, error) {
	features, err := state.Features.Of(tx, projectID)
	mirrored := make([]mirroredFeature, len(features))
	for i, feature := range features {
		requests, err := tx.RequestsOfFeature(feature.ID)
		if err != nil {
			return nil, err
		}
		mirrored[i].Feature = feature
		for _, r := range requests {
			mirrored[i].Plans = append(mirrored[i].Plans, mirroredPlan{r.ID, r.Status, r.Branch, r.Provenance.Commit, r.SupersedesID()})
		}
	}
	return mirrored, err
}
