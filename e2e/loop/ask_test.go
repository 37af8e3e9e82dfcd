package loop_test

import (
	"fmt"
	"testing"

	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/tools/board"
)

func (s scene) asks(question string, seconds int, file string) string {
	return fmt.Sprintf(`'%s' call gate_ask '{"question": %q, "options": ["Round up", "Round down"], "waitSeconds": %d}' >> %s 2>&1`,
		s.Exe, question, seconds, file)
}

func TestAnAgentAsksAndThePageAnswers(t *testing.T) {
	s := newScene(t, "")
	s.Script(turns{
		"NOW":   shell(s.asks("Which way?", 60, "NOW"), "echo again >> NOW"),
		"LATER": shell(s.asks("Which <b>rate</b>?", 0, "LATER")+";"+s.asks("And this?", 0, "LATER")+"; true", "echo 1 >> LATER"),
	})
	s.run(step("NOW", "NOW", ""), built("LATER", "LATER", "true"))
	now, later := s.held(board.HeldQuestion, "Which way?"), s.held(board.HeldQuestion, "Which <b>rate</b>?")
	contains(t, s.Run("NOW").Next, "Which way?")
	s.Human().Press(now, "Round up", "")
	r := s.Reach("NOW", timeline.Review)
	contains(t, s.Git("show", r.Commit+":NOW"), "answered", "Round up")
	s.Human().Press(r.ReviewURL, "Request changes", "Once more")

	// This one has ended its turn, so the answer is its next prompt.
	s.Human().Press(later, "Answer", "A zebrafish of 20%")
	r = s.Reach("LATER", timeline.Approved)
	contains(t, s.Git("show", r.Commit+":LATER"), "waiting", "CONFLICT")
	contains(t, s.Prompt("LATER", 1), "A zebrafish of 20%")

	s.Reach("NOW", timeline.Review)
	contains(t, s.Prompt("NOW", 1), "Once more", "Which way?", "Round up")
	if _, offered := s.Client.Tools["gate_ask"]; offered {
		t.Error("an agent that has its user at hand is offered gate_ask")
	}
}

func TestWorkOnAnUnansweredQuestionWaitsForReview(t *testing.T) {
	s := newScene(t, "[limits]\npermission_seconds = 1")
	s.Script(turns{"S1": shell(s.asks("Which way?", 0, "a"), "true")})
	s.run(built("S1", "a", "true"))
	contains(t, fmt.Sprint(s.Reach("S1", timeline.Review).Review), "Which way?", "no answer")
	contains(t, s.Prompt("S1", 1), "no answer", "what you assumed")
	gatetest.Lacks(t, fmt.Sprint(gatetest.Call[board.InboxResult](s.Client, "inbox_list", nil).Items), board.HeldQuestion)
}
