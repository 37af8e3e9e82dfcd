package page

import (
	"testing"

	"gate/store/state"
)

func TestPeopleAreNotToldWhatIsMeantForAgents(t *testing.T) {
	for message, want := range map[string]string{
		`CHECK_FAILED: "make" exited with 2; the work is kept; run_get says what may follow`: `"make" exited with 2; the work is kept.`,
		"INTERRUPTED: the claim expired; call step_claim or step_start":                      "The claim expired.",
		"It could not be run: SETUP_FAILED: no npm; install it. plan_finish tries again.":    "It could not be run: no npm; install it.",
		`CHECK_FAILED: "true; grep run_get a" exited with 1`:                                 `"true; grep run_get a" exited with 1.`,

		"It failed: PROVIDER_OUTPUT_INVALID: it has no plan; send one": "It failed: it has no plan.",
		"ERROR: it broke.": "ERROR: it broke.",
		"":                 "",
	} {
		if got := forPeople(message); got != want {
			t.Errorf("%s\n got %s\nwant %s", message, got, want)
		}
	}
}

func TestAFailureKeepsOnlyWhatIsOfTheProject(t *testing.T) {
	got := briefOutput("Error: at node:1\n\n7 !== 3\n    at t (file:///data/worktrees/stp_a2/src/a.js:2:1)\n" +
		"    at Test.run (node:internal/test:13:5)\n    at /shop/node_modules/vitest/run.js:1:1\n")
	if want := "Error: at node:1\n7 !== 3\n    at t (src/a.js:2:1)"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestRepositoriesWithOneNameAreToldApart(t *testing.T) {
	want := map[string]string{
		"/home/me/work/shop": "me/work/shop", "/home/me/play/shop": "play/shop", "/srv/work/shop": "srv/work/shop",
		"/shop": "/shop", "/home/me/workshop": "workshop",
	}
	var all []state.Project
	for root := range want {
		all = append(all, state.Project{ID: root, Root: root})
	}
	for _, p := range all {
		if got := labelOf(p, all); got != want[p.Root] {
			t.Errorf("%s is called %s, want %s", p.Root, got, want[p.Root])
		}
	}
}
