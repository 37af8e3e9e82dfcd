package loop_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
	"gate/tools/board"
	"gate/tools/runs"
)

func asking(kind, command, path, key string) []script.Turn {
	return []script.Turn{{Ask: &script.Permission{Kind: kind, Command: command, Path: path}, Shell: "echo 1 > " + key}}
}

func (s scene) heldPermission(command string) string { return s.held("held_permission", command) }

func (s scene) held(kind, words string) (link string) {
	s.UntilRecorded(kind, func() bool {
		for _, item := range gatetest.Call[board.InboxResult](s.Client, "inbox_list", nil).Items {
			if item.Kind == kind && (item.Detail == words || item.Title == words) {
				link = item.ReviewURL
			}
		}
		return link != ""
	})
	return link
}

func TestThePageAnswersAnAgentsQuestions(t *testing.T) {
	s := newScene(t, `permissions = "ask"`)
	s.Script(turns{"YES": asking("execute", "make yes", "", "YES"), "NO": asking("execute", "make no", "", "NO")})
	s.run(built("YES", "YES", "true"), built("NO", "NO", "true"))
	yes, no := s.heldPermission("make yes"), s.heldPermission("make no")
	s.Human().Press(no, "Deny", "")
	s.Human().Press(yes, "Allow", "")
	s.Reach("YES", timeline.Approved)
	contains(t, s.Reach("NO", timeline.Review).Transcript, "denied")
}

func TestAnAgentsToolsReachHomeWithoutTheDataFolder(t *testing.T) {
	s := newSandboxedScene(t)
	call := fmt.Sprintf("GATE_HOME=/nowhere '%s' call", s.Exe)
	visual := built("S1", "a", "true")
	visual.Gates = append(visual.Gates, timeline.Gate{Type: "visual"})
	s.Accept("Accept", visual)
	s.Script(turns{"S1": shell(fmt.Sprintf(`echo 'def zebrafish(): pass' >> cart.py; %[1]s memory_search '{"query": "zebrafish"}' > a; git checkout -q cart.py
		%[1]s gate_submit_evidence '{"gateId": %[2]q, "output": "It looks right."}'; %[1]s issue_create '{"title": "A"}' 2>> a; true`, call, s.Step("S1").Gates[1].ID))})
	s.start("S1")
	r := s.Reach("S1", timeline.Review)
	contains(t, s.Git("show", r.Commit+":a"), "cart.py", "FORBIDDEN")
	contains(t, r.Evidence[0].Output, "It looks right.")
}

func TestSubmittedEvidenceOpensNothingAndGoesStale(t *testing.T) {
	s := newScene(t, "")
	visual := step("S1", "a", "")
	visual.Gates = []timeline.Gate{{Type: "visual"}}
	s.Accept("Accept", visual)
	claim := gatetest.Call[runs.Result](s.Client, "step_claim", args{"stepId": s.Step("S1").ID})
	gate, worktree := s.Step("S1").Gates[0].ID, s.In(claim.Worktree)
	worktree.Write(files{"a": "draft\n", "shot.txt": "a picture"})
	s.Client.Do("gate_submit_evidence", args{"gateId": gate, "output": "early"})
	worktree.Write(files{"a": "final\n"})
	s.Client.Do("gate_submit_evidence", args{"gateId": gate, "output": "late", "artifact": "shot.txt"})

	if err := os.Rename(filepath.Join(claim.Worktree, "shot.txt"), s.flag("outside.txt")); err != nil {
		t.Fatal(err)
	}
	for _, bad := range []args{{"artifact": s.flag("outside.txt")}, {"artifact": "../../../../outside.txt"}, {"output": "x", "commit": "--all"}, {"output": "x", "files": []string{"../a"}}, {}} {
		bad["gateId"] = gate
		s.Client.Refuses("INVALID_ARGUMENT", "gate_submit_evidence", bad)
	}
	stranger := *s.User
	stranger.Env = append(slices.Clip(stranger.Env), "GATE_RUN=run_other")
	stranger.Connect().Refuses("FORBIDDEN", "gate_submit_evidence", args{"gateId": gate, "output": "x"})

	s.Client.Do("step_submit", args{"runId": claim.ID})
	if e := s.Reach("S1", timeline.Review).Evidence; len(e) != 2 || !e[0].Stale || e[1].Stale || e[1].Passed || e[1].Artifact != "shot.txt" {
		t.Errorf("evidence: %+v", e)
	}
}
