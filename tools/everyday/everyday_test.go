package everyday_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gate/domain/fault"
	"gate/e2e/gatetest"
	"gate/store/home"
	"gate/tools/everyday"
	"gate/tools/proof"
)

type files = gatetest.Files

// The shop's runner speaks TAP, and counts its runs. A test that exits with 77 is skipped.
var shop = files{
	"gate.toml":  "[[checks]]\nname = 'unit'\ntype = 'test'\ncommand = 'sh check.sh'\n",
	".gitignore": "local/\n.env\n",
	"check.sh": `echo >>"$RUNS"; echo 'TAP version 13'
for test in tests/*.sh; do
	n=$((n+1)); sh $test
	case $? in 0) echo "ok $n - $test";; 77) echo "ok $n - $test # SKIP";; *) echo "not ok $n - $test"; bad=1;; esac
done
echo 1..$n; exit ${bad:-0}
`,
	"total.lua":     "3\n",
	"tests/sum.sh":  "grep -q 3 total.lua\n",
	"tests/rate.sh": "test ! -s local/broken\n",
}

type desk struct {
	*gatetest.User
	local proof.Local
}

func newDesk(t *testing.T, repository files) desk {
	u := gatetest.BecomeUser(t, repository)
	t.Setenv("RUNS", filepath.Join(u.Folder, "runs"))
	return desk{u, proof.Local{Data: home.Dir(u.Data)}}
}

func (d desk) must(err error) {
	d.TB.Helper()
	if err != nil {
		d.TB.Fatal(err)
	}
}

// ran reports whether the runner has run since it was last asked.
func (d desk) ran() bool { return os.Remove(filepath.Join(d.Folder, "runs")) == nil }

func (d desk) init() *everyday.Init {
	d.TB.Helper()
	setup, err := everyday.PrepareInit(d.TB.Context(), d.Repo, d.local)
	d.must(err)
	d.must(setup.Accept(d.TB.Context(), d.local))
	return setup
}

func (d desk) check(command ...string) everyday.Result {
	d.TB.Helper()
	result, err := everyday.Check(d.TB.Context(), proof.Checkout{Dir: d.Repo}, command, d.local, nil)
	d.must(err)
	return result
}

// lacks requires that no file of the data folder has some text.
func (d desk) lacks(text string) {
	d.must(filepath.WalkDir(d.Data, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); strings.Contains(string(content), text) {
			d.TB.Errorf("%s has %q", path, text)
		}
		return err
	}))
}

func TestInitWritesWhatItFindsAndNeverOverAFile(t *testing.T) {
	d := newDesk(t, files{"package.json": `{"scripts":{"test":"node --test"}}`, "package-lock.json": "{}"})
	d.Program("npm", `echo >>"$RUNS"; touch litter`)
	t.Setenv("PATH", filepath.Join(d.Folder, "bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
	if setup := d.init(); !setup.Written || !d.ran() || len(setup.Tried) != 1 || setup.Setup != "npm ci" {
		t.Errorf("got %+v", setup)
	}
	if status := d.Git("status", "--porcelain"); status != "?? gate.toml" {
		t.Errorf("the checkout has %s", status)
	}
	d.Write(files{"gate.toml": "\ufeff[[checks]]\r\nname = 'mine'\r\ncommand = 'true'\r\n"})
	if setup := d.init(); setup.Written || d.ran() || d.check().Checks[0].Name != "mine" {
		t.Errorf("got %+v", setup)
	}
}

func TestAProjectWithNoChecksIsToldWhatToDo(t *testing.T) {
	d := newDesk(t, files{"a.txt": ""})
	_, initErr := everyday.PrepareInit(t.Context(), d.Repo, d.local)
	_, checkErr := everyday.Check(t.Context(), proof.Checkout{Dir: d.Repo}, nil, d.local, nil)
	if !fault.Is(initErr, fault.NotFound) || !fault.Is(checkErr, fault.NotFound) {
		t.Errorf("got %v and %v", initErr, checkErr)
	}
}

func TestAChangeCannotLoosenItsOwnChecks(t *testing.T) {
	d := newDesk(t, shop)
	d.Write(files{"total.lua": "4\n", "gate.toml": "[[checks]]\nname = 'unit'\ncommand = 'true'\n"})
	d.Repo = filepath.Join(d.Repo, "tests") // they start at the top all the same
	result := d.check()
	if !fault.Is(result.Err(), fault.CheckFailed) || len(result.Notes) != 1 || !strings.Contains(result.Problems[0].Message, "sum.sh") {
		t.Errorf("got %+v", result)
	}
}

func TestAProblemHasTheLineThatItsToolNames(t *testing.T) {
	d := newDesk(t, files{"gate.toml": "[[checks]]\nname = 'lint'\ncommand = '! grep -Hn FIXME src/*'\n", "src/a.lua": "FIXME old\n"})
	d.Write(files{"src/a.lua": "\nFIXME new\nFIXME old\n"})
	if got := d.check().Problems; len(got) != 1 || got[0].Place() != "src/a.lua:2" || got[0].Check != "lint" {
		t.Errorf("got %+v", got)
	}
	for _, printed := range []string{"  a.lua:7: wrong", `File "$PWD/src/a.lua", line 7`, "/lib/b.lua:1 ./src/a.lua(7,1)"} {
		if got := d.check(`echo "` + strings.ReplaceAll(printed, `"`, `\"`) + `"; false`).Problems; got[0].Place() != "src/a.lua:7" {
			t.Errorf("%s: got %+v", printed, got)
		}
	}
}

func TestAPassIsReusedOnlyWhileNothingItMayReadHasChanged(t *testing.T) {
	d := newDesk(t, shop)
	neighbour := d.In(d.Folder)
	neighbour.Write(files{"lib/a": "", "linked/a": ""})
	d.Write(files{"total.lua": "3 -- edited\n", "go.work": "use ../lib\n", "local/a": ""})
	d.must(os.Symlink(filepath.Join(d.Folder, "linked"), filepath.Join(d.Repo, "local", "link")))
	t.Setenv("SHOP_TOKEN", "k3Yzk3Yzk3Yz")
	first := d.check()
	for name, change := range map[string]func(){
		"a tracked file":  func() { d.Write(files{"total.lua": "3 -- again!\n"}) },
		"an ignored file": func() { d.Write(files{"local/a": "1"}) },
		"a neighbour":     func() { neighbour.Write(files{"lib/a": "1"}) },
		"a linked folder": func() { neighbour.Write(files{"linked/a": "1"}) },
		"the environment": func() { t.Setenv("SHOP_RATE", "1") },
	} {
		d.ran()
		if again := d.check(); !again.Reused || d.ran() || again.Proof.Level != first.Proof.Level || again.Proof.Tests != first.Proof.Tests {
			t.Errorf("before %s changed: got %+v", name, again)
		}
		if change(); d.check().Reused || !d.ran() {
			t.Errorf("%s changed, and nothing ran", name)
		}
	}
	if d.local.Fresh = true; d.check().Reused || !d.ran() {
		t.Error("a fresh check ran nothing")
	}
	d.lacks("k3Yz")
	d.lacks("sum.sh")
}

func TestAFailureIsNeverReplayed(t *testing.T) {
	d := newDesk(t, shop)
	for _, change := range []files{
		{"total.lua": "4\n"},
		{"tests/sum.sh": "exit 77\n"}, // a doubt
		{"total.lua": "3\n", "tests/sum.sh": shop["tests/sum.sh"], "local/broken": "1"}, // excused
	} {
		d.Write(change)
		d.check()
		if d.ran(); d.check().Reused || !d.ran() {
			t.Errorf("%v was replayed", change)
		}
	}
}
