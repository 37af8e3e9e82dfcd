package proof_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/run"
	"gate/domain/timeline"
	"gate/e2e/gatetest"
	"gate/e2e/gatetest/script"
)

type scene struct{ *gatetest.Scene }

// newScene returns a scene whose repository is the Python shop, with before on top.
func newScene(t *testing.T, settings string, before files) scene {
	require(t, "python3")
	t.Parallel()
	s := scene{&gatetest.Scene{User: gatetest.NewUser(t, pyShop)}}
	s.Base = s.Commit(before)
	s.UseScriptedAgent(settings)
	s.Client = s.Connect()
	return s
}

// writes has the agent write some files in each of its turns on S1. A step S2 writes the file notes.
func (s scene) writes(turns ...files) {
	var commands []string
	for i, work := range turns {
		folder := filepath.Join(s.Folder, fmt.Sprint("turn", i))
		s.In(folder).Write(work)
		commands = append(commands, fmt.Sprintf("cp -r '%s'/. .", folder))
	}
	s.Script(script.Script{"S1": gatetest.Shell(commands...), "S2": gatetest.Shell("echo >notes")})
}

func (s scene) start(command string, expect timeline.Expect, changesTests ...string) (planURL string) {
	step := gatetest.Step("S1", "**", command)
	step.Expect, step.ChangesTests = expect, changesTests
	return s.Accept("Accept and run", step).ReviewURL
}

// counting returns the command with a note of each run, and a function that counts those.
func (s scene) counting(command string) (string, func() int) {
	log := filepath.Join(s.Folder, "runs")
	return fmt.Sprintf("echo >> '%s'; %s", log, command), func() int {
		notes, _ := os.ReadFile(log)
		return len(notes)
	}
}

func (s scene) prompts() int {
	prompts, _ := filepath.Glob(filepath.Join(s.Folder, "S1.*.prompt"))
	return len(prompts)
}

func TestTheLevelShowsWhereverTheStepDoes(t *testing.T) {
	s := newScene(t, "", pyFailing)
	s.writes(files{"cart.py": pyFixed})
	command, runs := s.counting(unittest)
	plan := s.start(command, timeline.ExpectChange)
	r := s.Reach("S1", timeline.Approved)
	if r.Proof.Level != run.Proven || len(r.Evidence) != 1 || r.Evidence[0].Before != run.CheckFailed || runs() != 4 {
		t.Errorf("after %d runs: %+v\n%+v", runs(), r.Proof, r.Evidence)
	}
	for _, shown := range []string{s.Human().Read(r.ReviewURL), s.Human().Read(plan), s.Gate("status")} {
		contains(t, shown, "proven", "1 test fixed, 1 unchanged")
	}
	contains(t, s.Human().Read(plan), "a test must fail without it")
	s.RequireUntouched()
}

func TestADoubtGoesToTheAgentOnceAndThenToTheHuman(t *testing.T) {
	s := newScene(t, "", nil)
	s.writes(pyDoubled)
	command, runs := s.counting(unittest)
	plan := s.start(command, "")
	r := s.Reach("S1", timeline.Review)
	if s.prompts() != 2 || runs() != 7 || len(r.Review) != 1 || len(r.Proof.Doubts) != 1 {
		t.Errorf("%d prompts and %d runs: %q", s.prompts(), runs(), r.Review)
	}
	for _, shown := range []string{s.Prompt("S1", 1), s.Human().Read(r.ReviewURL), s.Human().Read(plan), s.Gate("status")} {
		contains(t, shown, "test_sum (test_cart.Cart) would fail")
	}
	s.Human().Press(r.ReviewURL, "Approve", "")
	s.Reach("S1", timeline.Approved)
}

func TestAnAgentThatMendsItsShortcutNeedsNoHuman(t *testing.T) {
	s := newScene(t, "", pyFailing)
	s.writes(files{"test_cart.py": pySum}, files{"test_cart.py": pyBoth, "cart.py": pyFixed})
	s.start(unittest, timeline.ExpectChange)
	if r := s.Reach("S1", timeline.Approved); r.Proof.Level != run.Proven || len(r.Proof.Doubts) > 0 {
		t.Errorf("%+v", r.Proof)
	}
}

func TestAnAnnouncedChangeIsShownAndApproved(t *testing.T) {
	s := newScene(t, "", nil)
	s.writes(pyDoubled)
	contains(t, s.Human().Read(s.start(unittest, timeline.ExpectChange, "test_cart.py")), "may change what these tests expect")
	s.Reach("S1", timeline.Approved)
	contains(t, s.Prompt("S1", 0), "must fail without", "expect something else: test_cart.py")
}

func TestARepairNamesTheTestsAndHowTheyWere(t *testing.T) {
	s := newScene(t, "", pyFailing)
	s.writes(files{"cart.py": pyDouble}, files{"cart.py": pyFixed})
	s.start(unittest+" 2>/dev/null", "")
	r := s.Reach("S1", timeline.Approved)
	contains(t, s.Prompt("S1", 1), "test_sum (test_cart.Cart), which passed before", "6 != 3", "test_none (test_cart.Cart), which already failed before", "TypeError")
	if failures := r.Evidence[0].Failures; len(failures) != 2 || failures[0].Before != run.CheckPassed {
		t.Errorf("%+v", failures)
	}
}

func TestOtherGatesRunOnceAndTheirPipesHideNothing(t *testing.T) {
	s := newScene(t, "", nil)
	s.writes(files{"cart.py": "broken("})
	command, runs := s.counting("python3 -B cart.py 2>&1 | tail -1")
	step := gatetest.Step("S1", "**", command)
	step.Gates[0].Type = "build"
	s.Accept("Accept and run", step)
	r := s.Reach("S1", timeline.Review)
	if contains(t, r.Review[0], "only because of its pipe"); runs() != 1 || r.Proof.Level != run.Unproven || r.Evidence[0].Before != "" {
		t.Errorf("%d runs: %+v", runs(), r)
	}
}

func TestAnEditableInstallJudgesTheStepsOwnCode(t *testing.T) {
	// Installers write one of these two: a folder for the path, or a finder.
	for name, line := range map[string]string{
		"path": "%s/src",
		"finder": `import sys, importlib.util as u; sys.meta_path.append(type("F", (), {"find_spec": staticmethod(` +
			`lambda name, *_, u=u: u.spec_from_file_location(name, "%s/src/tax/__init__.py") if name == "tax" else None)}))`,
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "", files{"src/tax/__init__.py": "", "src/tax/rates.py": "RATE = 19\n", "tests/rate.py": "from tax.rates import RATE\nassert RATE > 0\n"})
			venv := filepath.Join(s.Repo, ".venv")
			if out, err := exec.Command("python3", "-m", "venv", "--without-pip", venv).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			packages, _ := filepath.Glob(filepath.Join(venv, "lib", "*", "site-packages"))
			s.In(packages[0]).Write(files{"tax.pth": fmt.Sprintf(line, s.Repo) + "\n"})
			s.writes(files{"src/tax/rates.py": "RATE = broken("},
				files{"src/tax/rates.py": "RATE = 20\n", "tests/rate.py": "from tax.rates import RATE\nassert RATE == 20\n"})
			s.start("'"+venv+"/bin/python' tests/rate.py", timeline.ExpectChange)
			s.Reach("S1", timeline.Approved)
			contains(t, s.Prompt("S1", 1), "SyntaxError")
		})
	}
}

func TestACheckThatGoesToTheCheckoutJudgesNothing(t *testing.T) {
	s := newScene(t, "[limits]\nrepairs = 0", nil)
	s.writes(files{"cart.py": "broken("})
	s.start("cd '"+s.Repo+"' && grep -q total cart.py", "")
	contains(t, strings.Join(s.Reach("S1", timeline.Review).Review, "\n"), "did not judge this change")
}

func TestAPipeHidesNoFailureOfApprovedWorkOnANewTip(t *testing.T) {
	for name, c := range map[string]struct {
		check string
		want  timeline.Status
	}{
		"broken since":      {"test ! -e b", timeline.Failed},
		"approved as it is": {"false", timeline.Approved},
		"still passing":     {"true", timeline.Approved},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "[limits]\nrepairs = 0\nattempts = 1", nil)
			s.Script(script.Script{"S1": gatetest.Shell("echo 1 > a; echo 1 > stray"), "S2": gatetest.Shell("echo 1 > b")})
			s.Accept("Accept", gatetest.Step("S1", "a", "env "+c.check+" | tail -5"), gatetest.BuildStep("S2", "b", "test -s b"))
			s.Client.Do("step_start", gatetest.Args{"stepId": "S1"})
			waiting := s.Reach("S1", timeline.Review)
			s.Client.Do("step_start", gatetest.Args{"stepId": "S2"})
			s.Reach("S2", timeline.Approved)
			s.Human().Press(waiting.ReviewURL, "Approve", "")
			if r := s.Reach("S1", c.want); r.ID == waiting.ID {
				t.Error("it was not checked on the new tip")
			}
		})
	}
}

func TestARunnersWordOnOnePackageHoldsNothingBack(t *testing.T) {
	s := newScene(t, "", pyFailing)
	s.writes(files{"cart.py": pyFixed})
	command, runs := s.counting(unittest + " 2>/dev/null && echo '? docs [no test files]'")
	s.start(command, timeline.ExpectChange)
	if r := s.Reach("S1", timeline.Approved); r.Evidence[0].RanNoTest || runs() != 4 {
		t.Errorf("after %d runs: %+v", runs(), r.Evidence)
	}
}
